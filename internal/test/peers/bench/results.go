package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

type size struct {
	name       string
	deployment *appsv1.Deployment
}

// The kinds of work, and the ways that are not in package ways.
const (
	seenBefore   = "Unchanged, seen before"
	afterRestart = "Unchanged, after a restart"
	afterStatus  = "Unchanged, after a status update"
	creating     = "Create"
	changing     = "Change the image"
	merging      = "Merge a pod template"
	judging      = "Judge a ready Deployment"
	judgingEarly = "Judge one that rolls out"
	digesting    = "Checksum of 64 KiB"

	cachedGet      = "one cached Get"
	strategicMerge = "strategic merge"
	kstatus        = "convert and kstatus"
	bareSHA        = "bare SHA-256"
)

type row struct{ work, way string }

type cell struct {
	times           []time.Duration // of one call
	calls, requests int64
}

func (c *cell) median() float64 {
	return float64(slices.Sorted(slices.Values(c.times))[len(c.times)/2].Nanoseconds())
}

type results struct {
	rows  []row
	cells map[row]map[string]*cell // by size
}

func (r *results) add(work, way, size string, total time.Duration, calls int, requests int64) {
	key := row{work, way}
	if r.cells == nil {
		r.cells = map[row]map[string]*cell{}
	}
	if r.cells[key] == nil {
		r.rows, r.cells[key] = append(r.rows, key), map[string]*cell{}
	}
	if r.cells[key][size] == nil {
		r.cells[key][size] = &cell{}
	}
	c := r.cells[key][size]
	c.times, c.calls, c.requests = append(c.times, total/time.Duration(calls)), c.calls+int64(calls), c.requests+requests
}

// A target bounds our time, as a multiple of a peer's.
type target struct {
	work, peer string
	atMost     float64
}

var targets = []target{
	{seenBefore, cachedGet, 3},
	{seenBefore, ways.Apply.Name, 1.0 / 200},
	{afterRestart, ways.TwoFields.Name, 1.5},
	{afterStatus, ways.TwoFields.Name, 1},
	{creating, ways.Apply.Name, 1.15},
	{changing, ways.Apply.Name, 1.15},
	{merging, strategicMerge, 1.0 / 8},
	{judging, kstatus, 1.0 / 100},
	{judgingEarly, kstatus, 1.0 / 100},
	{digesting, bareSHA, 1.3},
}

func ratio(r float64) string {
	if r <= 0.2 {
		return fmt.Sprintf("%.0f× faster", 1/r)
	}
	return fmt.Sprintf("%.2f×", r)
}

func (r *results) print(sizes []size) {
	line := func(columns ...string) { fmt.Println("| " + strings.Join(columns, " | ") + " |") }
	perSize := func(format func(size string) string) (columns []string) {
		for _, s := range sizes {
			columns = append(columns, format(s.name))
		}
		return columns
	}
	header := func(columns ...string) {
		fmt.Println()
		line(columns...)
		line(slices.Repeat([]string{"---"}, len(columns))...)
	}

	header(append([]string{"Work", "Compared with", "Target"}, perSize(func(size string) string { return size })...)...)
	for _, t := range targets {
		line(append([]string{t.work, t.peer, ratio(t.atMost)}, perSize(func(size string) string {
			ours, theirs := r.cells[row{t.work, ways.Ours.Name}][size], r.cells[row{t.work, t.peer}][size]
			if ours == nil {
				return ""
			}
			if measured := ours.median() / theirs.median(); measured > t.atMost {
				return "**" + ratio(measured) + ", missed**"
			}
			return ratio(ours.median() / theirs.median())
		})...)...)
	}

	header(append([]string{"Work", "Way", "Requests"}, perSize(func(size string) string { return size + ", µs" })...)...)
	order := []string{seenBefore, afterRestart, afterStatus, creating, changing, merging, judging, judgingEarly, digesting}
	slices.SortStableFunc(r.rows, func(a, b row) int { return slices.Index(order, a.work) - slices.Index(order, b.work) })
	for _, key := range r.rows {
		var calls, requests int64
		for _, c := range r.cells[key] {
			calls, requests = calls+c.calls, requests+c.requests
		}
		line(append([]string{key.work, key.way, fmt.Sprintf("%.3g", float64(requests)/float64(calls))}, perSize(func(size string) string {
			switch c := r.cells[key][size]; {
			case c == nil:
				return ""
			case c.median() < 1e5:
				return fmt.Sprintf("%.3g", c.median()/1000)
			default:
				return fmt.Sprintf("%.0f", c.median()/1000)
			}
		})...)...)
	}
}
