package ensure_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	admissionreviewv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

// shapes has every way in which a server merges. Each list of members is keyed by name.
const shapes = `{type: object, properties: {spec: {type: object, properties: {
	zones: {type: array, items: {type: string}},
	size: &text {type: string},
	selector: {type: object, additionalProperties: *text, x-kubernetes-map-type: atomic},
	params: &map {type: object, additionalProperties: *text},
	pools: {type: object, additionalProperties: {type: object, properties: {a: *text, inner: &inner {type: object, properties: {a: *text, b: *text}}}}},
	members: &members {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
		items: {type: object, required: [name], properties: {name: *text, a: *text, inner: *inner, params: *map}}},
	group: {type: object, properties: {a: *text, inner: *inner, params: *map, members: *members}},
	free: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}`

// shapeLeaves are the paths of strings under spec. The step after members is the name of an item.
var shapeLeaves = []string{
	"selector.a", "params.a", "params.b",
	"pools.p.a", "pools.p.inner.a", "pools.p.inner.b", "pools.q.a",
	"members.m.a", "members.m.inner.a", "members.m.inner.b", "members.m.params.a", "members.m.params.b", "members.n.a",
	"group.a", "group.inner.a", "group.inner.b", "group.params.a", "group.members.m.a", "group.members.m.inner.a", "group.members.n.a",
	"free.a", "free.x.a", "free.x.b", "free.x.y.a",
}

// setLeaves gives each leaf its own path as its value, so that the values of an object tell which leaves it has.
func setLeaves(leaves []string) change {
	return func(obj client.Object) {
		for _, leaf := range leaves {
			setLeaf(obj.(*unstructured.Unstructured).Object, strings.Split("spec."+leaf, "."), leaf)
		}
	}
}

func setLeaf(fields map[string]any, steps []string, value string) {
	name := steps[0]
	switch {
	case len(steps) == 1:
		fields[name] = value
	case name == "members":
		items, _ := fields[name].([]any)
		index := slices.IndexFunc(items, func(item any) bool { return item.(map[string]any)["name"] == steps[1] })
		if index < 0 {
			index, items = len(items), append(items, map[string]any{"name": steps[1]})
		}
		fields[name] = items
		setLeaf(items[index].(map[string]any), steps[2:], value)
	default:
		if fields[name] == nil {
			fields[name] = map[string]any{}
		}
		setLeaf(fields[name].(map[string]any), steps[1:], value)
	}
}

func leavesIn(value any) (leaves []string) {
	switch value := value.(type) {
	case map[string]any:
		return leavesIn(slices.Collect(maps.Values(value)))
	case []any:
		for _, item := range value {
			leaves = append(leaves, leavesIn(item)...)
		}
	case string:
		if slices.Contains(shapeLeaves, value) {
			leaves = []string{value}
		}
	}
	return slices.Sorted(slices.Values(leaves))
}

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
	for _, leaf := range shapeLeaves {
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
	t.Parallel()
	w := newWorld(t)
	blank := w.installSchema(shapes)(`spec: {size: "1"}`)
	var injected sync.Map
	w.webhookOn(admissionreviewv1.Create, blank, func(obj client.Object) error {
		leaves, found := injected.Load(obj.GetName())
		if found {
			setLeaves(leaves.([]string))(obj)
		}
		return nil
	})
	emptyStructs := on(func(u *unstructured.Unstructured) {
		for _, path := range []string{"spec.params", "spec.group.inner", "spec.pools.p", "spec.free.x"} {
			must(t, unstructured.SetNestedMap(u.Object, map[string]any{}, strings.Split(path, ".")...))
		}
	})

	for n := range *transitions / 8 {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			w, desired := w.sub(t), with(blank, freshName())
			random := rand.New(rand.NewPCG(*seed, uint64(n)))
			authors := drawAuthorship(random)
			// An applier in an item that goes is a story of its own.
			authors.applier = slices.DeleteFunc(authors.applier, func(leaf string) bool { return itemOf(leaf) != "" })
			sendsEmpty, applies, dies := random.IntN(2) == 0, random.IntN(2) == 0, random.IntN(3) == 0
			t.Logf("%+v, sends empty structs: %t, applies: %t, dies: %t", authors, sendsEmpty, applies, dies)

			injected.Store(desired.GetName(), authors.webhook)
			first := with(desired, setLeaves(authors.old))
			if sendsEmpty {
				first = with(desired, emptyStructs, setLeaves(authors.old))
			}
			if applies {
				w.applyAs(oldOperator, first)
			} else {
				w.createAs(oldOperator, first, nil)
			}
			w.edit(oldOperator, desired, setLeaves(authors.oldAgain))
			w.edit(editor, desired, setLeaves(authors.editor))
			w.applyAs("platform", with(desired, setLeaves(authors.applier)))

			opts := []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator)}
			if dies {
				interruptions["the process dies"](w, desired, opts...)
			}
			w.followPlan(desired, opts...)
			equal(t, "leaves", authors.survivors(), leavesIn(w.live(desired).(*unstructured.Unstructured).Object["spec"]))
			w.settled(desired, opts...)
		})
	}
}
