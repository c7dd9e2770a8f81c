package remove

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/readiness"
)

// A kind is dropped if the owner's record has it, and the Pruner does not. Others can write that
// record, so it only says where to look: what is found must be a proven member that would go with the owner.

type kindSet = sets.Set[schema.GroupKind]

// maxDropped bounds the look-ups that a forged record can cause in one reconcile.
const maxDropped = 64

// theRecord stands for the record itself, where a kind is asked for.
var theRecord schema.GroupKind

// RecordKinds adds to the owner's record those of the kinds that are pruned. It returns a wait if the owner is changing.
func (p *Pruner) RecordKinds(ctx context.Context, kinds kindSet) error {
	o := p.Set.Owner
	if !o.IsStored() || o.IsTerminating() || p.Set.IsPaused {
		return nil
	}
	added := kinds.Difference(marks.KindsOf(o.Object, o.Label))
	maps.DeleteFunc(added, func(kind schema.GroupKind, _ sets.Empty) bool { return !p.prunes(kind) })
	err := p.editRecord(ctx, added, nil)
	if apierrors.IsConflict(err) {
		return readiness.Waiting(readiness.ReasonPending, "it has changed since it was read").Err()
	}
	return err
}

// editRecord does without the record if the server refuses it.
func (p *Pruner) editRecord(ctx context.Context, added, removed kindSet) error {
	o := p.Set.Owner
	if len(added)+len(removed) == 0 || !p.Set.Writer.Stores() || p.isDenied(theRecord) {
		return nil
	}
	current, err := o.Read(ctx)
	if err == nil && o.Stays(current) {
		before := marks.KindsOf(current, o.Label)
		if after := before.Union(added).Difference(removed); !after.Equal(before) {
			err = o.Patch(ctx, p.Set.Writer, current, converge.Annotations(map[string]string{marks.KindsAnnotation(o.Label): marks.Kinds(after)}))
		}
	}
	switch {
	case kubeio.IsTurnedDown(err):
		p.noteDenied(theRecord)
		p.Set.Cluster.LogMissingRight(ctx, o.Identity, "get, patch", o.GroupKind.String(), "record the kinds of its children, so that one which is dropped is pruned")
	case err != nil:
		return fmt.Errorf("recording the kinds of children on the owner: %w", kubeio.WithWayOut(err))
	}
	return nil
}

// droppedKinds returns them in order.
func (p *Pruner) droppedKinds() []schema.GroupKind {
	o := p.Set.Owner
	if o.Object == nil {
		return nil
	}
	recorded := marks.KindsOf(o.Object, o.Label)
	if len(recorded) == 0 {
		return nil
	}
	for _, list := range p.Kinds {
		kind, _ := kindOf(p.Set.Cluster, list) // its own listing has the error
		recorded.Delete(kind.item.GroupKind())
	}
	return slices.SortedFunc(maps.Keys(recorded), func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) })
}

// listRecorded returns the objects of a kind on the record that would go with the owner.
func (p *Pruner) listRecorded(ctx context.Context, dropped schema.GroupKind) ([]client.Object, error) {
	mapper, kind := p.Set.Cluster.Client.RESTMapper(), listKind{item: dropped.WithVersion("")}
	if kube.IsNil(mapper) {
		return nil, nil
	}
	mapping, err := mapper.RESTMapping(dropped)
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, listError(kind, err)
	}
	kind.item = mapping.GroupVersionKind
	found, err := p.listLive(ctx, kind, p.namespacesOf(kind))
	if apierrors.IsMethodNotSupported(err) || kubeio.IsNotServed(err) { // as for a kind that has no objects
		return nil, nil
	}
	return slices.DeleteFunc(found, func(obj client.Object) bool {
		return !isLeftToFinalizer(obj) && !p.isCollected(obj)
	}), p.excuseDropped(ctx, dropped, err)
}

// excuseDropped returns nil for a right that the operator's role has lost along with a dropped kind, and says so once.
func (p *Pruner) excuseDropped(ctx context.Context, kind schema.GroupKind, err error) error {
	if !kubeio.IsMissingRight(err) || p.prunes(kind) {
		return err
	}
	p.noteDenied(kind)
	p.Set.Cluster.LogMissingRight(ctx, p.Set.Owner.Identity, "get, list, delete", kind.String(), "delete what an earlier release has made; grant it, or delete that by hand")
	return nil
}

// A denial is remembered until the owner's next generation, so that nothing is sent at rest.

func (p *Pruner) noteDenied(kind schema.GroupKind) {
	p.Memory.denied.Set(kubeio.Identity{GroupKind: kind, Name: p.Set.Owner.Label}, p.ownersGeneration())
}

func (p *Pruner) isDenied(kind schema.GroupKind) bool {
	return p.Memory.denied.Get(kubeio.Identity{GroupKind: kind, Name: p.Set.Owner.Label}) == p.ownersGeneration()
}

func (p *Pruner) ownersGeneration() tree.Hash {
	return p.Set.Owner.Hash().Number(uint64(p.Set.Owner.Object.GetGeneration()))
}
