package podtemplate

import (
	"reflect"
	"slices"

	"github.com/workloadkit/workloadkit/internal/kube"
)

func (m Merger) mergeList(s *schema, dst, src reflect.Value, e *edit) error {
	switch {
	case src.Len() == 0 && e == nil: // only a patch can tell an empty list from none
	case s.keyed != nil:
		return m.mergeKeyed(s, dst, src, e)
	case s.setting == argsSetting && m.AppendArgs, s.setting == commandSetting && m.AppendCommand:
		have, add := itemsOf[string](dst), itemsOf[string](src)
		if len(have) < len(add) || !slices.Equal(have[len(have)-len(add):], add) {
			dst.Set(reflect.AppendSlice(dst, src))
		}
	default:
		copyInto(s, dst, src)
	}
	return nil
}

// A slot tells where an item of a merged list came from.
type slot struct {
	base     int  // its index in the base's list, or none
	overlay  bool // the overlay names it
	dropped  bool // a patch deleted or replaced the base's item
	extended bool // it is an env var of the base that the next one extends
}

const none = -1

func (m Merger) mergeKeyed(s *schema, dst, src reflect.Value, e *edit) error {
	k, kept := s.keyed, dst.Len()
	if k.complete != nil {
		src = k.complete(dst, src)
	}
	targets, err := k.pair(dst, src)
	if err != nil {
		return err
	}

	size := kept
	for _, target := range targets {
		size = max(size, target+1)
	}
	out := dst
	if size > kept || k.afterMerge != nil { // afterMerge compares the result with the base's list
		out = reflect.MakeSlice(s.typ, size, size)
		reflect.Copy(out, dst)
	}
	slots := make([]slot, size)
	for i := range slots {
		slots[i].base = none
		if i < kept {
			slots[i].base = i
		}
	}
	// A deleted item is emptied first. If the overlay names it again, it keeps its place.
	deleted := k.selected(dst, e)
	for _, i := range deleted {
		out.Index(i).SetZero()
		slots[i].dropped = true
	}

	for i, target := range targets {
		if target == none {
			continue
		}
		slots[target].overlay = true
		slots[target].dropped = slots[target].dropped || e.item(i).drops()
		to, from := out.Index(target), src.Index(i)
		if err := m.merge(s.elem, to, from, e.item(i)); err != nil {
			return within(k.step(from, i), err)
		}
		if k.lacksKey(to) {
			line := 0
			if e != nil {
				line = e.item(i).line
			}
			return within(kube.IndexStep(i), k.keyMissing(line))
		}
	}

	if len(deleted) > 0 {
		out, slots = without(out, slots, func(i int) bool {
			_, found := slices.BinarySearch(deleted, i)
			return found && !slots[i].overlay
		})
	}
	if k.afterMerge != nil {
		if out, err = k.afterMerge(dst, out, slots); err != nil {
			return err
		}
	}
	if s.setting == initContainersSetting && m.InitContainersFirst {
		existing := out.Len() - (size - kept)
		out = reflect.AppendSlice(out.Slice3(existing, out.Len(), out.Len()), out.Slice(0, existing))
	}
	switch {
	case out.Len() > 0:
		dst.Set(out)
	case kept > 0:
		dst.SetZero()
	}
	return nil
}

// pair gives each item of src its index in the merged list: that of the base's
// item with its key, or a new one past the end. An empty item gets none.
func (k *keyedList) pair(dst, src reflect.Value) ([]int, error) {
	n := src.Len()
	scratch := make([]int, 2*n+dst.Len())
	targets, groupOf, following := scratch[:n], scratch[n:2*n], scratch[2*n:]
	for i := range targets {
		targets[i] = none
	}
	if k.pairFirst != nil {
		if err := k.pairFirst(dst, src, targets); err != nil {
			return nil, err
		}
	}
	taken := make([]bool, dst.Len())

	// A group is the items that share a key.
	type group struct {
		wanted int // how many base items the overlay's can use
		next   int // the base item that the next one merges into
		last   int // where the one before went
	}
	groups := make([]group, 0, n)
	byKey := make(map[string]int, n)
	for i, target := range targets {
		groupOf[i] = none
		if target != none {
			taken[target] = true
			continue
		}
		item := src.Index(i)
		if item.IsZero() {
			continue
		}
		key := k.key(item)
		g, seen := byKey[key]
		if !seen {
			g = len(groups)
			byKey[key], groups = g, append(groups, group{next: none, last: none})
		} else if k.repeats == rejectRepeats && !k.lacksKey(item) {
			return nil, within(k.step(item, i), listedTwice())
		}
		if groupOf[i] = g; !seen || k.repeats == keepRepeats {
			groups[g].wanted++
		}
	}

	// Of the base's items with one key the last count, as the last env var does.
	for i := dst.Len() - 1; i >= 0; i-- {
		if g, ok := byKey[k.key(dst.Index(i))]; ok && !taken[i] && groups[g].wanted > 0 {
			groups[g].wanted--
			following[i], groups[g].next = groups[g].next, i
		}
	}

	end := dst.Len()
	for i, at := range groupOf {
		if at == none {
			continue
		}
		switch g := &groups[at]; {
		case g.last != none && k.repeats == foldRepeats:
			targets[i] = g.last
		case g.next != none:
			targets[i], g.next = g.next, following[g.next]
		default:
			targets[i] = end
			end++
		}
		groups[at].last = targets[i]
	}
	return targets, nil
}

func (k *keyedList) keyMissing(line int) error {
	return problemAt(line, "has no %s; give it one, since that tells the items of this list apart", k.field)
}

func listedTwice() error {
	return problemAt(0, "is listed twice; join the two items, or rename one")
}

// without returns the list and its slots less the items for which drop is true.
func without(list reflect.Value, slots []slot, drop func(i int) bool) (reflect.Value, []slot) {
	left := reflect.MakeSlice(list.Type(), 0, list.Len())
	leftSlots := make([]slot, 0, len(slots))
	for i, s := range slots {
		if !drop(i) {
			left, leftSlots = reflect.Append(left, list.Index(i)), append(leftSlots, s)
		}
	}
	return left, leftSlots
}

// itemsOf returns a list as the []T that its schema says it is.
func itemsOf[T any](list reflect.Value) []T {
	items, _ := reflect.TypeAssert[[]T](list)
	return items
}

// itemOf returns a list item as the *T that its schema says it is.
func itemOf[T any](item reflect.Value) *T {
	p, _ := reflect.TypeAssert[*T](item.Addr())
	return p
}
