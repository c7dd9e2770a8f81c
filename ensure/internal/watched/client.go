// Package watched lets package wiring tell an Ensurer where its children can be.
package watched

import "k8s.io/apimachinery/pkg/runtime/schema"

// A Client reads from a cache of children.
type Client interface {
	// WatchedNamespaces is where a set without PruneIn prunes. It has the
	// empty string for all. The caller must not modify the result.
	WatchedNamespaces() []string
	// CachedKeys returns the "namespace/name" of each cached object of a kind that has this
	// value of the set label. That is far cheaper than a list. ok is false if only a list can tell.
	CachedKeys(kind schema.GroupVersionKind, label string) (keys []string, ok bool)
}
