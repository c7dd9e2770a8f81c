package readiness

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// clock is the time of one look at a workload. Some answers change with time
// alone, and no watch announces that, so it notes when to look again.
type clock struct {
	now     time.Time
	recheck time.Duration // zero if no answer so far depends on the time
}

func newClock() *clock { return &clock{now: time.Now()} }

// within reports whether less than d has passed since the start.
func (c *clock) within(d time.Duration, start time.Time) bool {
	left := start.Add(d).Sub(c.now)
	if left <= 0 {
		return false
	}
	c.recheck = sooner(c.recheck, left)
	return true
}

// sooner returns the shorter of two delays, where zero means never.
func sooner(a, b time.Duration) time.Duration {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}

// lastWrite returns when anyone last wrote to a subresource of obj, or with "" to
// obj itself. It returns the zero time if the managedFields do not tell.
func lastWrite(obj client.Object, subresource string) time.Time {
	var last time.Time
	for _, entry := range obj.GetManagedFields() {
		if entry.Subresource == subresource && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}
