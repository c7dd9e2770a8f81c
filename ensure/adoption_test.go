package ensure_test

import (
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/internal/link"
)

const oldOperator = "old-operator"

// afterEachPatch calls do after each JSON patch, and so between the two writes of a change.
func (w *world) afterEachPatch(do func()) {
	w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(r)
		if err == nil && isJSONPatch(r) {
			do()
		}
		return response, err
	}
}

func TestAdoptionIsToldFromAChange(t *testing.T) {
	t.Parallel()
	type verdict struct {
		Action                  ensure.Action
		Adopted, ContentChanged bool
	}
	controlled := func(changes ...change) func(*world) {
		return func(w *world) { w.createAs(oldOperator, configMap(changes...), w.owner) }
	}
	nobodys := func(w *world) { w.createAs(oldOperator, configMap(), nil) }
	ours := func(w *world) { w.ensure(configMap(), ensure.Created) }
	edited := func(edit change) func(*world) {
		return func(w *world) { ours(w); w.edit(editor, configMap(), edit) }
	}
	restored := func(withManagedFields bool, opts ...ensure.Option) func(*world) {
		return func(w *world) {
			backup := w.ensure(configMap(), ensure.Created, opts...).Object
			must(w.t, w.admin.Delete(w.ctx, w.here(configMap())))
			w.createAs("backup-tool", with(backup, forRestore), nil)
			if withManagedFields {
				w.edit("backup-tool", configMap(), func(o client.Object) { o.SetManagedFields(backup.GetManagedFields()) })
			}
		}
	}
	lastApplied := annotation(corev1.LastAppliedConfigAnnotation, "{}")
	adopt, takeOver := []ensure.Option{ensure.Adopt()}, []ensure.Option{ensure.TakeOverFrom(oldOperator)}
	unowned := []ensure.Option{ensure.NoOwnerReference()}
	const (
		adoptedEvent     = "Normal Adopted Adopted ConfigMap shop/web"
		dropsLastApplied = adoptedEvent + `: metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`
		updatedEvent     = "Normal Updated Updated ConfigMap shop/web: "
		repairedEvent    = "Warning Repaired Repaired ConfigMap shop/web: "
	)
	alone, withChange := verdict{ensure.Updated, true, false}, verdict{ensure.Updated, true, true}

	for name, test := range map[string]struct {
		before  func(*world)
		desired []change
		opts    []ensure.Option
		want    verdict
		event   string
	}{
		"a create":                      {before: func(*world) {}, want: verdict{ensure.Created, false, true}, event: "Normal Created Created ConfigMap shop/web"},
		"nothing":                       {before: ours, want: verdict{Action: ensure.Unchanged}},
		"a change":                      {ours, []change{data("a", "2")}, nil, verdict{ensure.Updated, false, true}, updatedEvent + "data.a"},
		"a change of a label":           {ours, []change{label("a", "2")}, nil, verdict{ensure.Updated, false, true}, updatedEvent + "metadata.labels.a"},
		"from CreateOrUpdate":           {controlled(), nil, nil, alone, adoptedEvent},
		"from CreateOrUpdate, changed":  {controlled(), []change{data("a", "2")}, nil, withChange, updatedEvent + "data.a (adopted)"},
		"with Adopt":                    {nobodys, nil, adopt, alone, adoptedEvent},
		"with Adopt, changed":           {nobodys, []change{data("b", "2")}, adopt, withChange, updatedEvent + "data.b (adopted)"},
		"a take-over that drops none":   {controlled(), nil, takeOver, alone, adoptedEvent},
		"a take-over that drops a key":  {controlled(data("old", "1")), nil, takeOver, withChange, updatedEvent + "data.old (adopted)"},
		"a take-over of kubectl's copy": {controlled(lastApplied), nil, takeOver, alone, dropsLastApplied},
		"a restore":                     {restored(false), nil, nil, verdict{ensure.Repaired, true, false}, adoptedEvent},
		"a restore with managedFields":  {restored(true), nil, nil, verdict{ensure.Repaired, true, false}, adoptedEvent},
		"a restore, changed":            {restored(false), []change{data("a", "2")}, nil, withChange, updatedEvent + "data.a (adopted)"},
		"a restore, changed, unowned":   {restored(false, unowned...), []change{data("a", "2")}, unowned, withChange, updatedEvent + "data.a (adopted)"},
		"a hand edit": {
			before: edited(data("a", "2")), want: verdict{ensure.Repaired, false, true}, event: repairedEvent + "data.a (changed by kubectl-edit)",
		},
		"a label removed by hand": {
			before: edited(func(o client.Object) { o.SetLabels(nil) }),
			want:   verdict{ensure.Repaired, false, false}, event: repairedEvent + `metadata.labels["workloadkit/set"]`,
		},
		"wiped managedFields, changed": {
			before:  edited(func(o client.Object) { o.SetManagedFields([]metav1.ManagedFieldsEntry{{}}) }),
			desired: []change{data("a", "2")}, want: verdict{ensure.Updated, false, true}, event: updatedEvent + "data.a",
		},
		"from another set of the owner": {
			before: func(w *world) {
				_, err := w.set(ensure.Named("other")).Object(w.ctx, w.here(configMap()))
				must(w.t, err)
			},
			opts: adopt, want: alone, event: adoptedEvent,
		},
		"a take-over after the adoption": {
			before: func(w *world) { controlled(data("old", "1"))(w); w.ensure(configMap(), ensure.Updated) },
			opts:   takeOver, want: verdict{ensure.Repaired, false, true}, event: repairedEvent + "data.old (changed by old-operator)",
		},
		"a take-over that a conflict interrupts": {
			before: func(w *world) {
				controlled(lastApplied)(w)
				w.afterEachPatch(func() { w.edit(editor, configMap(), label("seen", "yes")) })
			},
			opts: takeOver, want: alone, event: dropsLastApplied + "; left over by kubectl-edit: metadata.labels.seen",
		},
		"a take-over that an earlier call has begun": {
			before: func(w *world) {
				controlled(data("old", "1"))(w)
				w.dieOnTheWayTo(configMap(), takeOver...)
			},
			// That call has made the change, and has reported it.
			opts: takeOver, want: verdict{Action: ensure.Unchanged},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			test.before(w)
			w.sync(configMap())
			takeEvents, logged := w.listen()
			w.changes = nil

			result, err := ensure.Typed(w.ctx, w.set(), w.here(configMap(test.desired...)), test.opts...)
			must(t, err)
			equal(t, "result", test.want, verdict{result.Action, result.Adopted, result.ContentChanged()})
			equal(t, "event", test.event, strings.Join(takeEvents(), "\n"))
			for _, change := range w.changes {
				equal(t, "change", test.want, verdict{change.Action, change.Adopted, change.ContentChanged()})
			}
			equal(t, "the log says adopted", test.want.Adopted, strings.Contains(logged.String(), `"adopted"=true`))

			w.sync(configMap())
			equal(t, "adopted again", false, w.ensure(configMap(test.desired...), ensure.Unchanged, test.opts...).Adopted)
			equal(t, "set label", link.Owner(w.set()).Label, w.live(configMap()).GetLabels()[ensure.SetLabel])
		})
	}
}
