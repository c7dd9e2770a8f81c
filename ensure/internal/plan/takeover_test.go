package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

// itemOf returns the path of the list item that a leaf is in, or "".
func itemOf(leaf string) string {
	before, after, found := strings.Cut(leaf, "members.")
	if !found {
		return ""
	}
	return before + "members." + after[:1]
}

// authorship has the leaves that each author writes, in the order in which they write.
type authorship struct{ old, webhook, oldAgain, editor, applier []string }

func drawAuthorship(random *rand.Rand) authorship {
	var a authorship
	authors := []*[]string{&a.old, &a.old, &a.webhook, &a.webhook, &a.webhook, &a.oldAgain, &a.oldAgain, &a.editor, &a.applier}
	for _, leaf := range fixture.Leaves {
		if random.IntN(2) == 0 {
			author := authors[random.IntN(len(authors))]
			*author = append(*author, leaf)
		}
	}
	return a
}

// survivors are the others' leaves, but for those in a list item that the old operator has made and no applier asks for.
func (a authorship) survivors() []string {
	isOlds := map[string]bool{}
	for _, leaves := range []struct {
		paths []string
		byOld bool
	}{{a.editor, false}, {a.oldAgain, true}, {a.webhook, false}, {a.old, true}} { // the first author counts
		for _, leaf := range leaves.paths {
			isOlds[itemOf(leaf)] = leaves.byOld && itemOf(leaf) != ""
		}
	}
	others := slices.DeleteFunc(slices.Concat(a.webhook, a.editor, a.applier), func(leaf string) bool { return isOlds[itemOf(leaf)] })
	return slices.Sorted(slices.Values(others))
}

func TestTakeOverRemovesTheOldManagersFieldsAndNoOthers(t *testing.T) {
	const desired = `spec: {size: "1"}`
	for n := range 500 {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, uint64(n)))
			authors := drawAuthorship(random)
			// An applier in an item that goes is a story of its own.
			authors.applier = slices.DeleteFunc(authors.applier, func(leaf string) bool { return itemOf(leaf) != "" })
			sendsEmpty, applies, dies := random.IntN(2) == 0, random.IntN(2) == 0, random.IntN(3) == 0
			t.Logf("%+v, sends empty structs: %t, applies: %t, dies: %t", authors, sendsEmpty, applies, dies)

			h := newHistory(t, row{kind: custom, takeOver: []string{"old"}})
			with := func(obj *unstructured.Unstructured, leaves []string) *unstructured.Unstructured {
				obj = obj.DeepCopy()
				fixture.SetLeaves(leaves)(obj)
				return obj
			}
			first := h.object(desired)
			if sendsEmpty {
				first = h.merged(first, `spec: {params: {}, group: {inner: {}}, pools: {p: {}}, free: {x: {}}}`)
			}
			if first = with(first, authors.old); applies {
				h.live = h.forceApply("old", string(h.json(first)))
			} else {
				h.live = h.update("old", first)
			}
			h.live = with(h.live, authors.webhook)
			h.live = h.update("old", with(h.live, authors.oldAgain))
			h.live = h.update("editor", with(h.live, authors.editor))
			h.live = h.forceApply("platform", string(h.json(with(h.object(desired), authors.applier))))

			if dies {
				h.dieHalfway(desired)
			}
			h.ensure(desired)
			equal(t, "leaves", authors.survivors(), fixture.LeavesIn(h.live.Object["spec"]))
			equal(t, "next verdict", plan.UpToDate, h.ensure(desired))
		})
	}
}
