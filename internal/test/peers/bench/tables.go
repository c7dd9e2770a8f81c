package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

// A pairing is a row of the table of ratios.
type pairing struct {
	work, peer string
	// target bounds our time, as a multiple of the peer's.
	target float64
}

const noTarget = 0

var pairings = []pairing{
	{seenBefore, cachedGet, 3},
	{seenBefore, ways.Hash.Name, noTarget},
	{seenBefore, ways.Apply.Name, 1.0 / 200},
	{afterRestart, ways.Hash.Name, noTarget},
	{afterRestart, ways.TwoFields.Name, 1.5},
	{afterStatus, ways.Hash.Name, noTarget},
	{afterStatus, ways.TwoFields.Name, 1},
	{creating, ways.Hash.Name, noTarget},
	{creating, ways.Apply.Name, 1.15},
	{changing, ways.Hash.Name, noTarget},
	{changing, ways.Apply.Name, 1.15},
	{merging, strategicJSON, 1.0 / 8},
	{merging, strategicMaps, 1.0 / 8},
	{patching, strategicJSON, noTarget},
	{patching, strategicMaps, noTarget},
	{judging, convertAndKstatus, 1.0 / 100},
	{judgingEarly, convertAndKstatus, 1.0 / 100},
	{judgingUnstructured, kstatus, noTarget},
	{judgingEarlyUnstructured, kstatus, noTarget},
	{digesting, bareSHA, 1.3},
}

func (r *results) printRatios(sizes []size) {
	printHeader([]string{"Work", "Compared with", "Target"}, sizes, "")
	for _, p := range pairings {
		columns := []string{p.work, p.peer, "none"}
		if p.target != noTarget {
			columns[2] = ratio(p.target)
		}
		for _, s := range sizes {
			columns = append(columns, r.measuredRatio(p, s.name))
		}
		printLine(columns)
	}
}

func (r *results) measuredRatio(p pairing, size string) string {
	ours, theirs := r.cells[row{p.work, ways.Ours.Name}][size], r.cells[row{p.work, p.peer}][size]
	if ours == nil {
		return ""
	}
	measured := ours.median() / theirs.median()
	if p.target != noTarget && measured > p.target {
		return "**" + ratio(measured) + ", missed**"
	}
	return ratio(measured)
}

func ratio(r float64) string {
	switch {
	case r > 0.2:
		return fmt.Sprintf("%.2f×", r)
	case r > 0.1: // rounded to a whole number, 7.6 would read as if it met a target of 8
		return fmt.Sprintf("%.1f× faster", 1/r)
	}
	return fmt.Sprintf("%.0f× faster", 1/r)
}

func (r *results) printTimes(sizes []size) {
	printHeader([]string{"Work", "Way", "Requests"}, sizes, ", µs")
	position := func(key row) int {
		return slices.IndexFunc(pairings, func(p pairing) bool { return p.work == key.work })
	}
	slices.SortStableFunc(r.rows, func(a, b row) int { return position(a) - position(b) })
	for _, key := range r.rows {
		var calls, requests int64
		for _, c := range r.cells[key] {
			calls, requests = calls+c.calls, requests+c.requests
		}
		columns := []string{key.work, key.way, fmt.Sprintf("%.3g", float64(requests)/float64(calls))}
		for _, s := range sizes {
			columns = append(columns, microseconds(r.cells[key][s.name]))
		}
		printLine(columns)
	}
}

func microseconds(c *cell) string {
	switch {
	case c == nil:
		return ""
	case c.median() < 1e5:
		return fmt.Sprintf("%.3g", c.median()/1000)
	}
	return fmt.Sprintf("%.0f", c.median()/1000)
}

func printHeader(columns []string, sizes []size, unit string) {
	for _, s := range sizes {
		columns = append(columns, s.name+unit)
	}
	fmt.Println()
	printLine(columns)
	printLine(slices.Repeat([]string{"---"}, len(columns)))
}

func printLine(columns []string) { fmt.Println("| " + strings.Join(columns, " | ") + " |") }
