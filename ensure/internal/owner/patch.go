package owner

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// patched is the owner after one set's patches, for as long as nobody else has changed it since the caller read it.
type patched struct {
	mu     sync.Mutex
	object client.Object
	from   string // the resourceVersion before the first
}

// Patch changes the owner's finalizers, or the records of its Jobs. It is pinned to current, the result of Read.
func (o *Owner) Patch(ctx context.Context, writer kubeio.Writer, current client.Object, patch *tree.Node) error {
	p, version := &o.patched, current.GetResourceVersion()
	p.mu.Lock()
	defer p.mu.Unlock()
	reply, err := writer.To(o.Target).Merge(ctx, patch, kubeio.Pin{Version: version})
	if err != nil {
		return err
	}
	if version == o.Object.GetResourceVersion() {
		p.object, p.from = reply.Object, version
	} else if p.object != nil && version == p.object.GetResourceVersion() {
		p.object = reply.Object
	}
	return nil
}

// UpdateCallersCopy gives that what Patch has changed, so that a write of its
// status does not conflict. No call of the set may be reading the copy.
func (o *Owner) UpdateCallersCopy() {
	p := &o.patched
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.object == nil || o.Object.GetResourceVersion() != p.from {
		return
	}
	for name, value := range p.object.GetAnnotations() {
		if marks.IsOwnersRecord(name) {
			kubeio.Annotate(o.Object, name, value)
		}
	}
	o.Object.SetFinalizers(p.object.GetFinalizers())
	o.Object.SetManagedFields(p.object.GetManagedFields())
	o.Object.SetResourceVersion(p.object.GetResourceVersion())
}
