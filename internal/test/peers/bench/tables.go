package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

// A pairing is a row of the table of ratios.
type pairing struct{ work, peer string }

var pairings = []pairing{
	{seenBefore, cachedGet},
	{seenBefore, ways.Hash.Name},
	{seenBefore, ways.Apply.Name},
	{afterRestart, ways.Hash.Name},
	{afterRestart, ways.TwoFields.Name},
	{afterStatus, ways.Hash.Name},
	{afterStatus, ways.TwoFields.Name},
	{creating, ways.Hash.Name},
	{creating, ways.Apply.Name},
	{changing, ways.Hash.Name},
	{changing, ways.Apply.Name},
	{merging, strategicJSON},
	{merging, strategicMaps},
	{patching, strategicJSON},
	{patching, strategicMaps},
	{judging, convertAndKstatus},
	{judgingEarly, convertAndKstatus},
	{judgingUnstructured, kstatus},
	{judgingEarlyUnstructured, kstatus},
	{digesting, bareSHA},
}

func (r *results) printRatios(sizes []size) {
	printHeader([]string{"Work", "Compared with"}, sizes, "")
	for _, p := range pairings {
		columns := []string{p.work, p.peer}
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
	return ratio(ours.median() / theirs.median())
}

func ratio(r float64) string {
	switch {
	case r > 0.2:
		return fmt.Sprintf("%.2f×", r)
	case r > 0.1:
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
