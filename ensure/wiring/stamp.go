package wiring

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/link"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/stamp"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// Stamp makes a workload's pods roll when a Secret or ConfigMap that they read changes. It
// is [checksum.StampWorkload], which see, so adopting a running workload restarts nothing.
// Call it last before you pass the workload to the set, and after the set has been given
// any of those Secrets and ConfigMaps: the Object of each such Result is what counts, so
// do not modify it.
//
// A change of an input wakes the owner. Each costs one request when it changes, and as a rule
// none after a restart of the operator. If an input is missing, the error names it, and is a
// wait for [ensure.Set.Report] to show.
//
// After an error the set does not write the workload, whose pods would roll for want of the checksum.
func (k *Kit) Stamp(ctx context.Context, set *ensure.Set, workload client.Object, opts ...checksum.Option) error {
	err := k.stamp(ctx, set, workload, opts)
	if set != nil && !kube.IsNil(workload) {
		kind, _ := kube.KindOf(workload, k.scheme) // the set refuses an unknown one too
		link.Ledger(set).NoteStamp(kubeio.TargetOf(kind, workload).Identity, err)
	}
	return err
}

func (k *Kit) stamp(ctx context.Context, set *ensure.Set, workload client.Object, opts []checksum.Option) error {
	switch {
	case k.config.NoInputs:
		return wayout.ForAuthor(errors.New("no watch would notice a change of a Secret or ConfigMap"), "drop wiring.Config.NoInputs")
	case set == nil || link.Owner(set).Object == nil:
		return errors.New("cannot stamp a workload without an owner to wake; pass the set that Kit.For has returned for one")
	}
	owner := link.Owner(set).Object
	var own []checksum.Option
	if k.inputs != nil {
		if !kube.IsNil(workload) {
			if err := k.checkNamespace(workload.GetNamespace()); err != nil {
				return fmt.Errorf("cannot stamp %q: %w", client.ObjectKeyFromObject(workload), err)
			}
		}
		own = append(own, checksum.Track(k.owners.tracker, owner), checksum.ByVersion(k.inputs))
		defer k.owners.untrackIfGone(owner)
	}
	return checksum.StampWorkload(ctx, stampReader{k.apiReader, k, set}, workload, append(own, opts...)...)
}

// stampReader reads inputs from the API server, and a workload from the cache if it is there.
type stampReader struct {
	client.Reader
	kit *Kit
	set *ensure.Set
}

var _ stamp.Written = stampReader{}

func inputNamed(kind string, key client.ObjectKey) kubeio.Identity {
	return kubeio.Identity{GroupKind: schema.GroupKind{Kind: kind}, Namespace: key.Namespace, Name: key.Name}
}

func (r stampReader) Object(kind string, key client.ObjectKey) client.Object {
	return link.Ledger(r.set).Object(inputNamed(kind, key))
}

func (r stampReader) Objects(kind, namespace string) iter.Seq[client.Object] {
	return link.Ledger(r.set).Objects(schema.GroupKind{Kind: kind}, namespace)
}

func (r stampReader) ChangedKeys(kind string, key client.ObjectKey, after time.Time) []string {
	keys := r.kit.owners.edits.keys(editedInput{inputNamed(kind, key), false}, after)
	if link.IsDryRun(r.set) {
		keys = append(keys, r.kit.owners.edits.keys(editedInput{inputNamed(kind, key), true}, after)...)
	}
	return keys
}

func (r stampReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	switch obj.(type) {
	case *corev1.Secret, *corev1.ConfigMap:
		return r.Reader.Get(ctx, key, obj, opts...)
	}
	// A workload that is yet to be adopted lacks the label. Taken for a new one, it would be restarted.
	err := r.kit.client.Get(ctx, key, obj, opts...)
	if apierrors.IsNotFound(err) {
		err = r.Reader.Get(ctx, key, obj, opts...)
	}
	// Whether its kind may be absent is for the set's call to say.
	if meta.IsNoMatchError(err) {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	return err
}
