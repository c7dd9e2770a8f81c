package plan

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// yields reports whether an entry's fields, or those in its pod template, become ours.
func (p *Plan) yields(entry metav1.ManagedFieldsEntry) bool {
	return p.yieldsAll(&entry) || p.undid(&entry)
}

func (p *Plan) yieldsAll(entry *metav1.ManagedFieldsEntry) bool {
	if entry.Subresource == "status" || entry.Manager == p.intent.Manager && entry.Operation == metav1.ManagedFieldsOperationApply {
		return false
	}
	return slices.Contains(p.intent.TakeOver, entry.Manager) || p.tookDigest(entry)
}

var digestKey = []byte(`"f:` + DigestAnnotation + `"`)

// tookDigest reports whether a manager has put an earlier state of the object
// back, as `kubectl rollout undo` does. One that restored it from a backup has
// the annotation too, but has not taken it from us.
func (p *Plan) tookDigest(entry *metav1.ManagedFieldsEntry) bool {
	return p.ours >= 0 && !bytes.Contains(fieldset.Raw(&p.entries[p.ours]), digestKey) && bytes.Contains(fieldset.Raw(entry), digestKey)
}

// undid passes over a rollback from before our last write, and so from before we adopted the object.
func (p *Plan) undid(entry *metav1.ManagedFieldsEntry) bool {
	return p.ours >= 0 && entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.Subresource == "" &&
		slices.Contains(p.intent.kind.UndoneBy, entry.Manager) && !entry.Time.Before(p.entries[p.ours].Time)
}

func (p *Plan) markOthers() error {
	// Those that yield only their pod template go first, while the role is theirs alone.
	if err := p.markEach(tree.Yielding, p.undid); err != nil {
		return err
	}
	if template := p.live.Get("spec", "template"); p.live.Under&tree.Yielding != 0 {
		for _, n := range slices.Concat(p.live.Children, p.live.Get("spec").Items()) {
			if n != template && n.Name != "spec" {
				withhold(n)
			}
		}
	}
	if err := p.markEach(tree.Yielding, p.yieldsAll); err != nil {
		return err
	}
	if p.live.Under&tree.Yielding != 0 {
		p.withholdPermanent()
	}
	for role, operation := range map[tree.Roles]metav1.ManagedFieldsOperationType{
		tree.Applier: metav1.ManagedFieldsOperationApply,
		tree.Updater: metav1.ManagedFieldsOperationUpdate,
	} {
		err := p.markEach(role, func(entry *metav1.ManagedFieldsEntry) bool { return entry.Operation == operation && !p.yields(*entry) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) markEach(role tree.Roles, chosen func(*metav1.ManagedFieldsEntry) bool) error {
	for index := range p.entries {
		if index != p.ours && chosen(&p.entries[index]) {
			if err := fieldset.Mark(p.live, p.entries, index, role); err != nil {
				return err
			}
		}
	}
	return nil
}

// withholdPermanent spares the fields whose removal would roll pods, release a finalizer or be refused.
func (p *Plan) withholdPermanent() {
	spared := slices.Clone(kinds.NeverTaken)
	for _, rule := range p.intent.kind.Immutable {
		if rule.When == nil || rule.When(p.live) {
			spared = append(spared, rule.Path)
		}
	}
	for _, path := range spared {
		for _, n := range path.Select(p.live) {
			withhold(n)
		}
	}
}

// withhold makes a yielding manager's share of n an ordinary foreign one.
func withhold(n *tree.Node) {
	n.Walk(func(n *tree.Node) {
		for _, roles := range []*tree.Roles{&n.Own, &n.Under} {
			if *roles&tree.Yielding != 0 {
				*roles = *roles&^tree.Yielding | tree.Updater
			}
		}
	})
}
