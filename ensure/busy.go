package ensure

import "sigs.k8s.io/controller-runtime/pkg/client"

// An object's status is written ten times a second, and a request takes as long.
// Then a write that is pinned to a resourceVersion never goes through, and an
// apply has no other precondition. A JSON patch has: it can test that everything
// but the status is as we saw it. So a busy object is written by JSON patches.

// busyAfter is how often only the status must have overtaken a write.
const busyAfter = 3

func (c *call) isBusy() bool { return c.overtakenByStatus >= busyAfter }

// hasOnlyNewStatus compares two reads of an object.
func hasOnlyNewStatus(before, after client.Object) bool {
	return before.GetResourceVersion() != after.GetResourceVersion() && contentHash(before) == contentHash(after)
}
