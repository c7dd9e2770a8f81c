package readiness

import "time"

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
