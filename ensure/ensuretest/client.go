// Package ensuretest is for table tests of reconcilers, with no cluster.
//
// [NewClient] returns a fake client that answers as an API server does where
// controller-runtime's own fake does not: it has UIDs, generations, cluster IPs,
// field ownership, dry runs, immutable fields and garbage collection. No workload
// controller runs, so a test moves a rollout on with [MarkRolledOut] or
// [MarkFailed], and [MarkStuck], [StartPods] and [BindClaims] play a StatefulSet's other parts.
// [Client.AssertSettled] checks that a reconcile has nothing left
// to write.
//
// docs/internals/ensuretest.md lists where the fake differs from a cluster.
package ensuretest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Client is controller-runtime's real client, talking to an API server in
// memory. It has no cache, opens no socket, and is safe for concurrent use. To
// make requests fail, wrap it with controller-runtime's interceptor.NewClient.
type Client struct {
	client.WithWatch
	server *server
}

// NewClient returns a client of a new cluster that holds objs. A nil scheme is client-go's.
//
// The objects keep their status, and any UID, generation or timestamps that they
// have. Like Create, NewClient fills in the rest, so that they can serve as owners.
//
// Every custom kind is served, typed or unstructured, with a status subresource.
// It is namespaced, unless objs has an object of the kind without a namespace, or
// its CustomResourceDefinition says otherwise.
func NewClient(t testing.TB, scheme *runtime.Scheme, objs ...client.Object) *Client {
	t.Helper()
	if scheme == nil {
		scheme = clientgoscheme.Scheme
	}
	s := newServer(scheme)
	config := &rest.Config{
		Host:          "http://ensuretest.invalid",
		ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON},
		QPS:           -1,
	}
	c, err := client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: s.mapper, HTTPClient: &http.Client{Transport: s}})
	if err != nil {
		t.Fatalf("ensuretest.NewClient: %v", err)
	}
	for i, obj := range objs {
		if err := s.seed(obj); err != nil {
			t.Fatalf("ensuretest.NewClient: object %d: %v", i+1, err)
		}
	}
	return &Client{WithWatch: c, server: s}
}

// IndexField lets List select by a field, as a manager's cache does. It makes the
// client a client.FieldIndexer.
func (c *Client) IndexField(_ context.Context, obj client.Object, field string, extractValue client.IndexerFunc) error {
	gvk, err := identify(obj, c.Scheme())
	if err == nil && extractValue == nil {
		err = errors.New("the function is nil")
	}
	if err == nil {
		err = c.server.addIndex(gvk, field, index{prototype: obj.DeepCopyObject().(client.Object), extract: extractValue})
	}
	if err != nil {
		return fmt.Errorf("cannot index %q: %w", field, err)
	}
	return nil
}
