package remove

import (
	"context"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// finalizerState is what one set has done about its finalizer.
type finalizerState struct {
	mu      sync.Mutex
	isOn    bool          // the server's owner has been seen to have it, and its orphan sign
	patched client.Object // the owner after our patch
	before  string        // the resourceVersion that the patch was of
}

// HasFinalizer reports whether a version of the owner has the set's finalizer.
func (p *Pruner) HasFinalizer(obj client.Object) bool {
	return p.Finalizer != "" && slices.Contains(obj.GetFinalizers(), p.Finalizer)
}

// Finalizes reports whether an object is one that the finalizer will find and delete, in place of the garbage collector.
func (p *Pruner) Finalizes(id kubeio.Identity) bool {
	if p.Finalizer == "" || !p.Set.Owner.CannotOwn(id.Namespace) {
		return false
	}
	looksEverywhere := len(p.Namespaces) == 0 || slices.Contains(p.Namespaces, metav1.NamespaceAll)
	if id.Namespace != "" && !looksEverywhere && !slices.Contains(p.Namespaces, id.Namespace) {
		return false
	}
	return slices.ContainsFunc(p.Kinds, func(list client.ObjectList) bool {
		kind, err := kindOf(p.Set.Cluster, list)
		return err == nil && id.Is(kind.item)
	})
}

// RequireFinalizer puts the finalizer on the owner if the attempt's object depends on it. It returns a wait if the owner is leaving.
func (p *Pruner) RequireFinalizer(ctx context.Context, a *converge.Attempt) error {
	o := p.Set.Owner
	// For a new child the cache is not believed. It may show an owner that has gone, and the child would stay for ever.
	if !p.Finalizes(a.Identity) || !a.Writer.Stores() || a.Live.Object != nil && p.HasFinalizer(o.Object) {
		return nil
	}
	p.finalizing.mu.Lock()
	defer p.finalizing.mu.Unlock()
	if p.finalizing.isOn {
		return nil
	}
	current, err := o.Read(ctx)
	if err != nil {
		return err
	}
	if !o.Stays(current) {
		return a.Wait(readiness.ReasonTerminating, converge.OwnerIsBeingDeleted)
	}
	if err := p.orphanSign().create(ctx); err != nil {
		return err
	}
	if !p.HasFinalizer(current) {
		if err := p.setFinalizers(ctx, current, append(current.GetFinalizers(), p.Finalizer)); err != nil {
			return fmt.Errorf("adding the finalizer to its owner: %w", err)
		}
	}
	p.finalizing.isOn = true
	return nil
}

// removeFinalizer takes the owner as the server has it.
func (p *Pruner) removeFinalizer(ctx context.Context, current client.Object) error {
	p.finalizing.mu.Lock()
	defer p.finalizing.mu.Unlock()
	others := slices.DeleteFunc(current.GetFinalizers(), func(name string) bool { return name == p.Finalizer })
	return client.IgnoreNotFound(p.setFinalizers(ctx, current, others))
}

// setFinalizers is pinned to current, so that it drops nobody else's. It needs p.finalizing.mu held.
func (p *Pruner) setFinalizers(ctx context.Context, current client.Object, finalizers []string) error {
	list, patch := &tree.Node{Name: "finalizers", Kind: tree.List}, &tree.Node{Kind: tree.Object}
	for _, name := range finalizers {
		list.Children = append(list.Children, tree.NewString("", name))
	}
	patch.Put(list, "metadata")
	reply, err := p.Set.Writer.To(p.Set.Owner.Target).Merge(ctx, patch, kubeio.Pin{Version: current.GetResourceVersion()})
	if err == nil {
		p.finalizing.patched, p.finalizing.before = reply.Object, current.GetResourceVersion()
	}
	return err
}

// UpdateCallersOwner gives the caller's copy of the owner the finalizers that we have set, so
// that a write of its status does not conflict. No call of the set may be reading that copy.
func (p *Pruner) UpdateCallersOwner() {
	p.finalizing.mu.Lock()
	defer p.finalizing.mu.Unlock()
	callers, patched := p.Set.Owner.Object, p.finalizing.patched
	if patched != nil && callers.GetResourceVersion() == p.finalizing.before {
		callers.SetFinalizers(patched.GetFinalizers())
		callers.SetResourceVersion(patched.GetResourceVersion())
	}
}
