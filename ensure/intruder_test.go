package ensure_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/internal/link"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
)

// These tests act as users with few rights, who try to borrow the operator's.

// as returns a client that may do nothing but this in the world's namespace.
func (w *world) as(resource string, verbs ...string) client.Client {
	w.t.Helper()
	before := w.credentials
	w.withRights([]rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{resource}, Verbs: verbs}})
	defer w.connect(before)
	return w.Direct(w.t, w.credentials, testScheme)
}

// oldHolder returns the ConfigMap or Secret in which release 2 would have saved obj.
func (w *world) oldHolder(holder, obj client.Object, isVerbatim bool) client.Object {
	saved := asUnstructured(w.t, w.here(obj))
	saved.SetUID(cmp.Or(saved.GetUID(), "forged"))
	content, err := json.Marshal(map[string]any{"owner": w.owner.UID, "marked": true, "copy": isVerbatim, "object": saved})
	must(w.t, err)
	set := link.Owner(w.set()).Label
	name := marks.SavedCopy(set, saved.GroupVersionKind().GroupKind(), obj.GetName())
	return w.here(with(holder, named(name), label("workloadkit/handover", set), data("handover.json", string(content))))
}

var privileged = app(func(c *corev1.Container) { c.SecurityContext = &corev1.SecurityContext{Privileged: ptr.To(true)} })

func TestForgedCopyGainsNothing(t *testing.T) {
	forges := func(holder, forged, desired client.Object, opts ...ensure.Option) func(*world) {
		return func(w *world) {
			user := w.as(w.ruleFor(holder).Resources[0], "create")
			must(w.t, user.Create(w.ctx, w.oldHolder(holder, forged, true)))
			w.ensure(desired, ensure.Created, opts...)
			w.equalsFreshCreate(desired)
		}
	}
	recreate := ensure.Recreate()
	db, web := statefulSet(claimTemplate), deployment(paused, replicas(nil))
	colored := func(color string) *Widget { return widget(func(s *WidgetSpec) { s.Color = color }) }
	eachInItsWorld(t, map[string]func(*world){
		"a StatefulSet with no option": forges(configMap(), with(db, privileged, scaled(1)), db),
		"ignored fields":               forges(configMap(), with(web, privileged, scaled(9)), web, recreate, ensure.Ignore("spec.template")),
		"a custom resource":            forges(secret(), colored("black"), colored("red"), recreate, ensure.Ignore("spec.color")),
		"one that is no copy at all": func(w *world) {
			must(w.t, w.as("configmaps", "create").Create(w.ctx, with(w.oldHolder(configMap(), db, true), data("handover.json", "{"))))
			w.ensure(db, ensure.Created)
		},
		"one with words of its own": forges(configMap(), deployment(on(func(d *appsv1.Deployment) {
			d.Spec.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "a", Operator: "Call us"}}
		})), web, recreate),
		"a StatefulSet that someone has deleted over its pods": func(w *world) {
			obj := database(replicas(nil), deletesWhenScaled)
			w.start(with(obj, scaled(2), privileged))
			claims, old := w.claimUIDs(), w.live(obj)
			must(w.t, w.admin.Delete(w.ctx, old, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
			w.awaitGone(obj)
			w.sync(obj)
			forged := with(old, scaled(0), whenDeleted("Delete"))
			forged.GetManagedFields()[0].Manager = "another"
			must(w.t, w.as("configmaps", "create").Create(w.ctx, w.oldHolder(configMap(), forged, true)))
			w.untilReady(obj)
			w.equalsFreshCreate(with(obj, scaled(2)))
			equal(w.t, "claims", claims, w.claimUIDs())
		},
		"a custom resource's copy that is changed halfway": func(w *world) {
			opts := []ensure.Option{recreate, ensure.Ignore("spec.color")}
			w.ensure(widget(func(s *WidgetSpec) { s.ID = "a" }), ensure.Created, opts...)
			obj := widget(func(s *WidgetSpec) { s.ID = "b" })
			w.dieBeforeTheCreate(obj, opts...)
			forged := w.oldHolder(secret(), colored("black"), false)
			forged.SetOwnerReferences(w.live(forged).GetOwnerReferences())
			must(w.t, w.as("secrets", "update").Update(w.ctx, forged))
			_, err := w.try(obj, opts...)
			mentions(w.t, err, "no longer has its saved copy", "delete the ControllerRevision")
			must(w.t, w.admin.Delete(w.ctx, w.handovers()[0]))
			equal(w.t, "color", "blue", w.ensure(obj, ensure.Created, opts...).Object.(*Widget).Spec.Color)
		},
	})
}

func TestGrowthThatRelease2LeftHalfwayIsFinished(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	obj := database(replicas(nil), deletesWhenScaled)
	larger := with(obj, claimSize("2Gi"))
	w.ensure(obj, ensure.Created, grow)
	w.edit(editor, obj, all(scaled(3), container("sidecar")))
	w.awaitObserved(obj)
	w.start(obj, grow)
	check, old := w.keepsPodsAndClaims(), w.live(obj)
	w.dieBeforeTheCreate(larger, grow)
	must(t, w.admin.Delete(w.ctx, w.handovers()[0]))
	must(t, w.admin.Create(w.ctx, w.oldHolder(configMap(), with(old, claimSize("2Gi")), true)))

	w.growTo(larger)
	equal(t, "replicas", 3, *w.live(obj).(*appsv1.StatefulSet).Spec.Replicas)
	equal(t, "containers", 2, len(podSpecOf(w.live(obj)).Containers))
	equal(t, "handovers", nil, w.handovers())
	check()
}

func TestLabelAloneMakesNothingOurs(t *testing.T) {
	cases := map[string]func(*world){}
	for name, opts := range map[string][]ensure.Option{"by default": nil, "without a reference": {ensure.NoOwnerReference()}, "retained": {ensure.Retain()}} {
		cases[name] = func(w *world) {
			theirs := w.createAs(editor, secret(data("password", "theirs")), nil)
			patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, ensure.SetLabel, link.Owner(w.set()).Label)
			must(w.t, w.as("secrets", "patch").Patch(w.ctx, theirs, client.RawPatch(types.MergePatchType, patch)))
			w.sync(theirs)
			_, err := w.try(secret(), opts...)
			_, absentErr := w.set().Absent(w.ctx, w.here(secret()), opts...)
			for _, err := range []error{err, absentErr} {
				var notOwned *ensure.NotOwnedError
				equal(w.t, "is a NotOwnedError", true, errors.As(err, &notOwned) && notOwned.Adoptable)
				mentions(w.t, err, "was not made by this set")
			}
			equal(w.t, "password", "theirs", valuesOf(w.live(theirs))["password"])
			equal(w.t, "adopted", true, w.ensure(secret(), ensure.Updated, append(opts, ensure.Adopt())...).Adopted)
		}
	}
	eachInItsWorld(t, cases)
}

func TestNamesCannotForgeALine(t *testing.T) {
	t.Parallel()
	const name = "a\nCreated Secret forged\x1b[2J"
	w := newWorld(t)
	events, logged := w.listen()
	foreign := w.here(configMap())
	foreign.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "No\nSuch", Name: name, UID: "1", Controller: ptr.To(true)}})
	must(t, w.admin.Create(w.ctx, foreign))
	w.sync(foreign)
	shop := newReporter(w)

	var said []string
	for _, opts := range [][]ensure.SetOption{{ensure.DryRun()}, nil} {
		owner := shop.stored()
		set := w.ensurer.For(owner, opts...)
		for _, obj := range []client.Object{configMap(), secret(named(name)), &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: name}}} {
			_, err := set.Object(w.ctx, w.here(obj))
			said = append(said, fmt.Sprint(err))
		}
		_, _ = set.Report(w.ctx, errors.New("no "+name), &owner.Status.Conditions)
		plan, _ := set.Plan(w.ctx)
		for _, entry := range plan.Entries {
			said = append(said, entry.String())
		}
		said = append(said, owner.Status.Conditions[0].Message)
	}
	for _, change := range w.changes {
		said = append(said, change.String())
	}
	for _, text := range append(said, events()...) {
		if strings.ContainsAny(text, "\n\x1b") {
			t.Errorf("not quoted: %q", text)
		}
	}
	equal(t, "the log has an escape character", false, strings.Contains(logged.String(), "\x1b"))
	equal(t, "the name is told", true, strings.Contains(strings.Join(said, " "), `a\nCreated Secret forged\x1b[2J"`))
}
