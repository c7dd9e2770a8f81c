package wiring

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/internal/consistency"
)

// kitClient is the Ensurer's client. It writes through the manager's, and reads from the
// informers that wake the controller. A read from any other could be behind the event, or
// would start an informer for which the operator has no rights.
type kitClient struct {
	client.Client
	kit      *Kit
	children client.Reader
	owners   client.Reader
	watches  *childWatches // nil without a manager
}

func (c *kitClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	wanted, err := kindOf(obj, c.Scheme())
	if err != nil {
		return err
	}
	child, err := c.kit.childKind(wanted)
	isOwnersKind := wanted == c.kit.owner
	if err == nil {
		err = c.kit.checkNamespace(key.Namespace)
	}
	if err == nil {
		err = c.watches.require(ctx, child)
	}
	if err == nil {
		err = c.children.Get(ctx, key, obj, opts...)
	}
	// A kind can be both: a Cluster may have Clusters as its children.
	isNoChild := child == nil || apierrors.IsNotFound(err)
	if !isOwnersKind || !isNoChild {
		return err
	}
	if err := c.owners.Get(ctx, key, obj, opts...); err != nil || child == nil {
		return err
	}
	// The manager's cache may still show a child whose deletion has caused this
	// reconcile. When it catches up, nothing wakes that child's owner again.
	_, isChild := obj.GetLabels()[ensure.SetLabel]
	if isChild {
		return err
	}
	return nil
}

// List serves Prune.
func (c *kitClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	wanted, err := kindOf(list, c.Scheme())
	if err != nil {
		return err
	}
	child, err := c.kit.childKind(wanted)
	if err != nil {
		return err
	}
	if err := c.kit.checkNamespace((&client.ListOptions{}).ApplyOptions(opts).Namespace); err != nil {
		return err
	}
	err = c.watches.require(ctx, child)
	// Someone installs a CRD that the operator has no rights for. That must not
	// fail the owners that have no such child. It has been logged.
	var cannotWatch *watchError
	if errors.As(err, &cannotWatch) {
		return nil
	}
	if err != nil {
		return err
	}
	return c.children.List(ctx, list, opts...)
}

// Patch keeps a client that reads its own writes from caching every object of the kind once more. So does Delete.
func (c *kitClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	return c.Client.Patch(ctx, obj, patch, append(opts, consistency.Unobserved{})...)
}

func (c *kitClient) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	return c.Client.Delete(ctx, obj, append(opts, consistency.Unobserved{})...)
}

// directReader is the Ensurer's reader past the cache.
type directReader struct {
	client.Reader
	client *kitClient
}

// List serves the finalizer. As for Prune, an optional kind that the operator has no
// rights for has no children. Otherwise it would keep every owner from being deleted.
func (r directReader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	err := r.Reader.List(ctx, list, opts...)
	if !apierrors.IsForbidden(err) {
		return err
	}
	listed, _ := kindOf(list, r.client.Scheme()) // the request has shown that it has one
	for _, child := range r.client.kit.children {
		var cannotWatch *watchError
		if child.gvk == listed.gvk && errors.As(r.client.watches.require(ctx, child), &cannotWatch) {
			return nil
		}
	}
	return err
}
