package remove

import (
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/saved"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Memory is what an Ensurer remembers for its Pruners. The zero value is empty.
type Memory struct {
	Copies saved.Memory

	indexed        sync.Map // listKind to struct{}
	postponed      kubeio.Memory[postponement]
	recent         kubeio.Memory[*recentWrites] // by set
	left           kubeio.Memory[tree.Hash]
	uses           kubeio.Memory[lastUse]   // by set
	denied         kubeio.Memory[tree.Hash] // by set and kind
	hasOrphanEntry kubeio.Memory[tree.Hash] // by owner
	released       kubeio.Memory[tree.Hash] // by set: the deleted owner whose finalizer has come off
}

// A Pruner deletes the children of one set that nobody has named.
type Pruner struct {
	Set    *converge.Set
	Memory *Memory
	// Kinds only name the kinds to look at, and are not modified.
	Kinds []client.ObjectList
	// Namespaces is where to look, if not beside the owner.
	Namespaces []string
	// Finalizer is the set's finalizer, or "".
	Finalizer string
	// MayBeInstalledTwice says that neither an owner nor PruneIn bounds the set.
	MayBeInstalledTwice bool

	finalizing finalizerState
	noteUse    sync.Once
}

// prunes reports whether a kind is among Kinds.
func (p *Pruner) prunes(kind schema.GroupKind) bool {
	return slices.ContainsFunc(p.Kinds, func(list client.ObjectList) bool {
		listed, err := kindOf(p.Set.Cluster, list)
		return err == nil && listed.item.GroupKind() == kind
	})
}

// namespacesOf returns where to look for a kind. If its scope cannot be looked up, the list will say why.
func (p *Pruner) namespacesOf(kind listKind) []string {
	isNamespaced, isKnown, _ := p.Set.Cluster.Scope(kind.item)
	switch {
	case isKnown && !isNamespaced, slices.Contains(p.Namespaces, metav1.NamespaceAll):
	case len(p.Namespaces) > 0:
		return p.Namespaces
	case p.Finalizer == "":
		return []string{p.Set.Owner.Namespace}
	}
	return []string{metav1.NamespaceAll}
}

// callFor returns a call that reads a listed object past the cache.
func (p *Pruner) callFor(kind schema.GroupVersionKind, obj client.Object) *converge.Call {
	target, child := kubeio.TargetOf(kind, obj), owner.Child{Given: obj, IsToGo: true}
	if p.Finalizes(target.Identity) {
		child.Reference = owner.NoReference
	}
	call := p.Set.NewCall(target, child)
	call.IsPruning = true
	call.Reader.PassCache()
	return call
}

// stageOf returns the stage in which a listed object goes down.
func stageOf(call *converge.Call) kinds.Stage {
	if kinds.Of(call.GroupKind).MayHaveController && len(call.Child.Given.GetFinalizers()) > 0 {
		return kinds.Extensions
	}
	return kinds.StageOf(call.GroupKind)
}

// mayBeController reports whether an object of a kind may be what serves a webhook, or removes a finalizer.
func mayBeController(kind schema.GroupKind) bool {
	return kinds.StageOf(kind) == kinds.Workloads && !kinds.Of(kind).RunsToCompletion
}

// inReverse sorts calls so that the last stage comes first.
func inReverse(calls []*converge.Call) []*converge.Call {
	slices.SortStableFunc(calls, func(a, b *converge.Call) int { return int(stageOf(b)) - int(stageOf(a)) })
	return calls
}

// remains reports whether the object of a deletion is, or may be, still there.
func remains(out converge.Outcome, err error) bool {
	return err != nil || out.Status != nil && !out.Status.Ready()
}
