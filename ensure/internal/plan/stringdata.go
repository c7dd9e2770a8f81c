package plan

import (
	"bytes"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// `kubectl apply --server-side` sends a Secret with stringData.password. The server stores
// data.password, and lists stringData.password in kubectl's entry. So nobody owns the
// stored key, and a take-over would leave an old password in place.

// takeFolded counts such keys as taken over, unless someone has written them since.
func (i *Intent) takeFolded(live *liveObject) error {
	if len(i.request.TakeOver) == 0 {
		return nil
	}
	for alias, name := range i.Rules.Aliases {
		for index := range live.entries {
			entry, stored := &live.entries[index], live.root.Get(name)
			if stored == nil || !i.takesAll(live, entry) || !bytes.Contains(fieldset.Raw(entry), []byte(alias)) {
				continue
			}
			asSent := &tree.Node{Name: alias, Kind: tree.Object, Children: stored.Children}
			root := &tree.Node{Kind: tree.Object, Children: []*tree.Node{asSent}}
			err := fieldset.Walk(entry, root, func(field fieldset.Field) {
				isKey := field.Node != nil && field.Node.IsScalar()
				if isKey && live.owners(field.Node) == 0 {
					live.takeKey(stored, field.Node, index)
				}
			})
			if err != nil {
				return err
			}
		}
	}
	if len(live.folded) > 0 {
		i.spareNeverTaken(live)
	}
	return nil
}

func (l *liveObject) takeKey(stored, key *tree.Node, entry int) {
	l.fields[key] = ownership{owners: takenOver, subtreeOwners: takenOver, otherEntry: uint16(entry + 1)}
	for _, parent := range []*tree.Node{stored, l.root} {
		o := l.fields[parent]
		o.subtreeOwners, o.granular = o.subtreeOwners|takenOver, true
		l.fields[parent] = o
	}
	l.folded = append(l.folded, key)
}
