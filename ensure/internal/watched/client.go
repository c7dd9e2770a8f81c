// Package watched lets package wiring tell an Ensurer where its children can be.
package watched

// A Client reads from a cache of children. A set without PruneIn prunes in all of that cache's namespaces.
type Client interface {
	// WatchedNamespaces returns the empty string for all. The caller must not modify the result.
	WatchedNamespaces() []string
}
