package ensure_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

var (
	transitions = flag.Int("transitions", 400, "number of transitions in each property test")
	seed        = flag.Uint64("seed", 1, "seed of the property tests")
)

const stepsPerHistory = 20

// TestAnyHistoryConverges takes objects through random specs, hand edits, wiped
// managedFields, busy statuses and restarts. What it does not vary is under "Limits" in docs/internals/ensure.md.
func TestAnyHistoryConverges(t *testing.T) {
	t.Parallel()
	subjects := subjects()
	for index, subject := range subjects {
		t.Run(subject.kind, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			for n := range *transitions / len(subjects) / stepsPerHistory {
				t.Run(fmt.Sprint(n), func(t *testing.T) {
					h := &history{world: w.sub(t), subject: subject, random: rand.New(rand.NewPCG(*seed, uint64(n*len(subjects)+index))), rename: freshName()}
					defer func() {
						if t.Failed() {
							t.Log(strings.Join(h.log, "\n"))
						}
					}()
					h.run()
				})
			}
		})
	}
}

type history struct {
	*world
	subject
	random *rand.Rand
	rename change

	choices   []int        // for each feature, the index of its current form
	additions map[int]bool // those that someone has made
	log       []string
}

func (h *history) desired() client.Object {
	obj := with(h.base, h.rename)
	for i, f := range h.features {
		if form := f.forms[h.choices[i]]; form != nil {
			form(obj)
		}
	}
	return obj
}

func (h *history) run() {
	h.additions = map[int]bool{}
	for _, f := range h.features {
		h.choices = append(h.choices, h.random.IntN(len(f.forms)))
	}
	h.log = append(h.log, fmt.Sprint("start at ", h.choices))
	if h.random.IntN(3) == 0 {
		h.log = append(h.log, "created by an older operator")
		h.createAs("old-operator", h.desired(), h.owner)
		h.ensure(h.desired(), ensure.Updated)
	} else {
		h.ensure(h.desired(), ensure.Created)
	}
	for range stepsPerHistory {
		h.step()
	}
	h.absent(h.desired(), ensure.Deleted)
}

func (h *history) step() {
	tampered := h.interfere()
	for range h.random.IntN(5) {
		// A field that someone took and that is then dropped is theirs, for all that can be known.
		if i := h.random.IntN(len(h.features)); i != tampered {
			h.choices[i] = h.random.IntN(len(h.features[i].forms))
			h.log = append(h.log, fmt.Sprintf("%s = %d", h.features[i].name, h.choices[i]))
		}
	}
	if h.random.IntN(3) == 0 {
		h.log = append(h.log, "restart")
		h.restart()
	}
	h.log = append(h.log, "ensure")

	desired := h.desired()
	predicted, err := h.set(ensure.DryRun()).Object(h.ctx, h.here(desired))
	must(h.t, err)
	isBusy := h.random.IntN(8) == 0
	if isBusy {
		h.log = append(h.log, "its status overtakes every request")
		h.makeBusy(desired, nil)
	}
	var result ensure.Result[client.Object]
	rollouts := h.countRollouts(desired, func() {
		if result, err = h.try(desired); isBusy && err != nil { // see ensureBusy
			mentions(h.t, err, "it kept changing")
			h.tryWhileBusy(desired)
			result, err = predicted, nil // the change is spread over several calls, so no one result has it
		}
	})
	h.intercept = nil
	must(h.t, err)
	if rollouts > 1 || result.Restarts != (rollouts == 1) {
		h.t.Fatalf("the pod template changed %d times, and Restarts = %t", rollouts, result.Restarts)
	}
	equal(h.t, "dry run", summary(result), summary(predicted))

	expected := with(desired)
	for _, i := range slices.Sorted(maps.Keys(h.additions)) {
		h.subject.additions[i](expected)
	}
	h.equalsFreshCreate(expected)
	h.quiet(desired, 0)
	if h.random.IntN(2) == 0 {
		h.restart()
		h.quiet(desired, 0)
	}
}

// interfere may edit the live object. It returns the index of the feature that it changed, or -1.
func (h *history) interfere() int {
	switch h.random.IntN(6) {
	case 0:
		if i := h.random.IntN(len(h.subject.additions)); !h.additions[i] {
			h.log = append(h.log, fmt.Sprint("someone makes addition ", i))
			h.additions[i] = true
			h.edit("someone", h.desired(), h.subject.additions[i])
		}
	case 1, 2, 3:
		i := h.random.IntN(len(h.features))
		if f := h.features[i]; len(f.tampers) > 0 && f.forms[h.choices[i]] != nil {
			j := h.random.IntN(len(f.tampers))
			h.log = append(h.log, fmt.Sprintf("someone tampers with %s in way %d", f.name, j))
			h.edit(editor, h.desired(), f.tampers[j])
			return i
		}
	case 4:
		if h.random.IntN(3) == 0 {
			h.log = append(h.log, "someone wipes managedFields, and we reconcile")
			h.edit(editor, h.desired(), func(o client.Object) { o.SetManagedFields([]metav1.ManagedFieldsEntry{{}}) })
			h.converge(h.desired())
		}
	}
	return -1
}
