package tree

import "sync"

// An Arena holds the nodes of trees that are dropped together. Allocating them
// anew is a third of the cost of finding an object unchanged.
type Arena struct {
	nodes    []Node
	children []*Node
	pending  []*Node // the children of the nodes being built
}

var arenas = sync.Pool{New: func() any { return &Arena{} }}

// NewArena returns an empty arena. It need not be released.
func NewArena() *Arena { return arenas.Get().(*Arena) }

// Release lets the arena's memory be used again. None of its trees may be used afterwards.
func (a *Arena) Release() {
	clear(a.nodes)
	clear(a.children)
	clear(a.pending[:cap(a.pending)])
	a.nodes, a.children, a.pending = a.nodes[:0], a.children[:0], a.pending[:0]
	arenas.Put(a)
}

// cut takes count zero values from the block, or from a larger one that takes its place.
func cut[T any](block *[]T, count int) []T {
	if cap(*block)-len(*block) < count {
		*block = make([]T, 0, max(2*cap(*block), count, 16))
	}
	start := len(*block)
	*block = (*block)[:start+count]
	return (*block)[start : start+count : start+count]
}
