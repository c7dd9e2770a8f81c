package ensure_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	admissionreviewv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

// TestLocalMergeIsTheServers draws changes that an apply handles. The content patch must give the same object.
func TestLocalMergeIsTheServers(t *testing.T) {
	t.Parallel()
	compareMany := func(w *world, index int, draw func(*rand.Rand) (from client.Object, edit change, to client.Object)) {
		compared := 0
		for n := range *transitions / 16 {
			w.t.Run(fmt.Sprint(n), func(t *testing.T) {
				from, edit, to := draw(rand.New(rand.NewPCG(*seed, uint64(n<<8+index))))
				if w.sub(t).patchEqualsApply(from, edit, to) {
					compared++
				}
			})
		}
		if compared < *transitions/64 {
			w.t.Errorf("only %d changes were for an apply", compared)
		}
	}

	for index, subject := range subjects() {
		t.Run(subject.kind, func(t *testing.T) {
			t.Parallel()
			compareMany(newWorld(t), index, func(random *rand.Rand) (client.Object, change, client.Object) {
				h := &history{subject: subject, rename: freshName()}
				for _, f := range h.features {
					h.choices = append(h.choices, random.IntN(len(f.forms)))
				}
				from := h.desired()
				for range 1 + len(h.features)/5 {
					i := random.IntN(len(h.features))
					h.choices[i] = random.IntN(len(h.features[i].forms))
				}
				return from, subject.additions[random.IntN(len(subject.additions))], h.desired()
			})
		})
	}

	t.Run("custom resource", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		blank := w.installSchema(fixture.Shapes)(`spec: {size: "1"}`)
		var injected sync.Map
		w.webhookOn(admissionreviewv1.Create, blank, func(obj client.Object) error {
			if inject, found := injected.Load(obj.GetName()); found {
				inject.(change)(obj)
			}
			return nil
		})
		compareMany(w, len(subjects()), func(random *rand.Rand) (client.Object, change, client.Object) {
			some := func(oneIn int) change {
				leaves := slices.DeleteFunc(slices.Clone(fixture.Leaves), func(string) bool { return random.IntN(oneIn) > 0 })
				random.Shuffle(len(leaves), reflect.Swapper(leaves))
				return fixture.SetLeaves(leaves)
			}
			base := with(blank, freshName(), some(4))
			injected.Store(base.GetName(), some(6))
			return with(base, some(12)), some(8), with(base, some(4))
		})
	})
}

// patchEqualsApply creates from, edits it, and compares dry runs of both ways to get to to. It reports false if that takes more than an apply.
func (w *world) patchEqualsApply(from client.Object, edit change, to client.Object) bool {
	kind := asUnstructured(w.t, from).GroupVersionKind()
	send := func(patchType types.PatchType, body []byte, opts ...client.PatchOption) (*unstructured.Unstructured, error) {
		reply := asUnstructured(w.t, w.here(from))
		return reply, w.admin.Patch(w.ctx, reply, client.RawPatch(patchType, body), opts...)
	}
	apply := func(content *tree.Node, opts ...client.PatchOption) (*unstructured.Unstructured, error) {
		document := content.Clone()
		document.Put(tree.NewString("apiVersion", kind.GroupVersion().String()))
		document.Put(tree.NewString("kind", kind.Kind))
		document.Put(tree.NewString("name", from.GetName()), "metadata")
		return send(types.ApplyPatchType, document.AppendJSON(nil), opts...)
	}
	intentFor := func(desired client.Object, observed plan.Observed) *plan.Intent {
		intent, err := plan.NewIntent(plan.Request{Desired: w.here(desired), GVK: kind, Manager: manager, Set: "set", Observed: observed})
		must(w.t, err)
		return intent
	}
	first := intentFor(from, plan.Observed{})
	if !first.IsBuiltIn() { // as after its first change, which takes a patch
		first.Full.Get("metadata").Delete("annotations")
	}
	created, err := apply(first.Full, client.FieldOwner(manager))
	must(w.t, err)
	defer func() { must(w.t, w.admin.Delete(w.ctx, created)) }()
	w.edit(editor, from, edit)

	isCompared := false
	// The object's controller may overtake the patch.
	cluster.Eventually(w.t, func() error {
		stored := w.live(created).(*unstructured.Unstructured)
		observed := plan.Observed{Live: stored}
		decide := func() plan.Decision {
			decision, err := plan.Decide(intentFor(to, observed), stored, nil)
			must(w.t, err)
			return decision
		}
		calm := decide()
		if calm.NeedsFresh {
			observed.AskedForFresh = true // as if the server had refused
			calm = decide()
		}
		if isCompared = calm.Verdict == plan.Apply; !isCompared {
			return nil
		}
		applied, err := apply(calm.Apply, client.FieldOwner(manager), client.ForceOwnership, client.DryRunAll)
		must(w.t, err)

		observed.IsBusy = true
		if check := decide().AtomicCheck; check != nil {
			_, err := apply(check.Apply, client.FieldOwner(marks.CheckManager), client.DryRunAll)
			var conflict *apierrors.StatusError
			var causes []metav1.StatusCause
			if errors.As(err, &conflict) && apierrors.IsConflict(err) {
				causes = conflict.Status().Details.Causes
			}
			observed.SentEmpty = check.Answers(causes)
		}
		busy := decide()
		var dryRun client.Object
		if busy.NeedsDryRun {
			dryRun = applied
		}
		operations, err := busy.ContentPatch(stored, dryRun)
		must(w.t, err)
		body, err := json.Marshal(append([]plan.Operation{}, operations...))
		must(w.t, err)
		patched, err := send(types.JSONPatchType, body, client.DryRunAll)
		if err == nil {
			equal(w.t, "content", w.contentAs(from, applied), w.contentAs(from, patched))
		}
		return err
	})
	return isCompared
}

// contentAs returns the content of obj, read into the Go type of like.
func (w *world) contentAs(like client.Object, obj *unstructured.Unstructured) map[string]any {
	typed := blank(like)
	data, err := obj.MarshalJSON()
	must(w.t, errors.Join(err, json.Unmarshal(data, typed)))
	return content(w.t, typed)
}
