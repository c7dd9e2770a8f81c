package plan

import (
	"strconv"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Before a StatefulSet is deleted without its claims, it may be scaled to zero.
// marks.DeletionAnnotation then holds the count that it had: for its replacement, and
// for the object itself if it is wanted again before it is gone.

func (l *liveObject) deletionMark() *tree.Node {
	return l.root.Get("metadata", "annotations", marks.DeletionAnnotation)
}

func (l *liveObject) isMarkedForDeletion() bool { return l.deletionMark() != nil }

// withReplicasRestored returns want with the count from before we scaled down, unless the intent has its own.
func (c *comparison) withReplicasRestored(want *tree.Node) *tree.Node {
	count, err := strconv.ParseUint(c.live.deletionMark().Value(), 10, 31)
	isScaledDown := err == nil && c.live.root.Get("spec", "replicas").Value() == "0"
	if !isScaledDown || c.intent.Managed.Get("spec", "replicas") != nil {
		return want
	}
	want = want.Clone()
	want.Put(&tree.Node{Name: "replicas", Text: strconv.FormatUint(count, 10)}, "spec")
	return want
}
