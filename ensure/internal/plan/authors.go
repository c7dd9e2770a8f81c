package plan

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// OtherManagers returns the managers that a caller might take over, sorted. Our own
// name is among them if an earlier release has created or updated the object under it.
func OtherManagers(entries []metav1.ManagedFieldsEntry, manager string) []string {
	var names []string
	ours := marks.OurEntry(entries, manager)
	for index := range entries {
		if index != ours && isOthersContent(&entries[index], manager) {
			names = append(names, entries[index].Manager)
		}
	}
	return sortedSet(names)
}

func isOthersContent(entry *metav1.ManagedFieldsEntry, ours string) bool {
	return entry.Subresource != "status" && !marks.IsInterimOf(ours, *entry) && !slices.Contains(kinds.ClusterManagers, entry.Manager)
}

// ManagerFields is some of the fields of one manager.
type ManagerFields struct {
	Manager  string
	Paths    []string
	Restarts bool // one of them is in a pod template
}

// ByManager sorts paths from [Changes] by the other managers that own them in obj. It leaves out those that none owns.
func (i *Intent) ByManager(obj client.Object, paths []string) ([]ManagerFields, error) {
	live, err := i.read(obj)
	if err != nil {
		return nil, err
	}
	authors := live.findAuthors()
	groups := map[string]ManagerFields{}
	for _, text := range slices.DeleteFunc(slices.Clone(paths), marks.IsMark) {
		path, err := tree.ParsePath(text)
		if err != nil {
			return nil, err
		}
		for _, manager := range authors.of(path.First(live.root)) {
			group := groups[manager]
			group.Manager, group.Paths = manager, append(group.Paths, text)
			group.Restarts = group.Restarts || isInTemplate(path, live.root)
			groups[manager] = group
		}
	}
	var sorted []ManagerFields
	for _, manager := range slices.Sorted(maps.Keys(groups)) {
		sorted = append(sorted, groups[manager])
	}
	return sorted, nil
}

// Unrelated returns those of the paths from [Changes] that are neither within nor around any of the others.
func Unrelated(paths, others []string) []string {
	isWithin := func(inner, outer string) bool {
		return inner == outer || strings.HasPrefix(inner, outer+".") || strings.HasPrefix(inner, outer+"[")
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return isWithin(path, other) || isWithin(other, path) })
	})
}

func isInTemplate(path tree.Path, root *tree.Node) bool {
	for length := 1; length <= len(path); length++ {
		n := path[:length].First(root)
		if n != nil && kinds.StartsPods(n.Decl.Type()) {
			return true
		}
	}
	return false
}

// authors has the other managers that own each node.
type authors map[*tree.Node][]string

func (l *liveObject) findAuthors() authors {
	found, applied := authors{}, authors{}
	for index := range l.entries {
		entry := &l.entries[index]
		if index == l.ours || !isOthersContent(entry, l.manager) {
			continue
		}
		add := func(n *tree.Node) { found[n] = append(found[n], entry.Manager) }
		// The entry has been read without an error before.
		_ = fieldset.Walk(entry, l.root, func(field fieldset.Field) {
			switch {
			case field.Node == nil:
			case !field.Owned:
				if entry.Operation == metav1.ManagedFieldsOperationApply {
					applied[field.Node] = append(applied[field.Node], entry.Manager)
				}
			case l.isAtomic(field.Node):
				field.Node.Walk(add)
			default:
				add(field.Node)
			}
		})
	}
	// An applier owns no struct itself, but has made those that nobody else has.
	for n, appliers := range applied {
		if len(found[n]) == 0 {
			found[n] = appliers
		}
	}
	for _, key := range l.folded {
		found[key] = []string{l.entries[l.fields[key].otherEntry-1].Manager}
	}
	return found
}

// of returns the managers of n: whoever has added a container, and not who has since set a limit in it.
// For a node that nobody owns itself, it returns those who own something in it.
func (a authors) of(n *tree.Node) []string {
	if len(a[n]) > 0 {
		return sortedSet(a[n])
	}
	var names []string
	n.Walk(func(inner *tree.Node) { names = append(names, a[inner]...) })
	return sortedSet(names)
}

// ChangesBesideDefaults returns the paths that the write is expected to change, without
// those where Observed.Fresh has the live value. The server would put that back.
func (d Decision) ChangesBesideDefaults() []string {
	live, fresh := d.comparison.live, d.comparison.intent.fresh
	differences := differ{live: live}
	differences.compare(live.root, d.removals.predicted(), change{})
	var paths []string
	for _, found := range differences.found {
		if fresh == nil || !tree.Equal(found.before, found.path.First(fresh)) {
			paths = append(paths, found.path.String())
		}
	}
	return sortedSet(paths)
}
