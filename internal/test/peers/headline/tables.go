package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// A figure is one number of a cost.
type figure func(cost) float64

func requests(c cost) (total float64) {
	for _, count := range c.requests {
		total += count
	}
	return total
}

func cpu(c cost) float64      { return c.cpu }
func heap(c cost) float64     { return c.heap / 1e6 }
func received(c cost) float64 { return c.received / 1e6 }

// sorted returns a figure of each round, in ascending order.
func (r result) sorted(situation string, of figure) (values []float64) {
	for _, c := range r.costs[situation] {
		values = append(values, of(c))
	}
	slices.Sort(values)
	return values
}

func (r result) median(situation string, of figure) float64 {
	values := r.sorted(situation, of)
	return values[len(values)/2]
}

// A table has a column for each operator.
type table struct {
	out     io.Writer
	results []result
}

func (t table) header(labels ...string) {
	fmt.Fprintln(t.out)
	t.row(labels, func(r result) string { return r.operator })
	t.row(slices.Repeat([]string{"---"}, len(labels)), func(result) string { return "---:" })
}

func (t table) row(labels []string, cell func(result) string) {
	for _, r := range t.results {
		labels = append(labels, cell(r))
	}
	fmt.Fprintln(t.out, "| "+strings.Join(labels, " | ")+" |")
}

func (t table) medians(situation, label, format string, of figure) {
	t.row([]string{situation, label}, func(r result) string { return fmt.Sprintf(format, r.median(situation, of)) })
}

func printTables(out io.Writer, results []result) {
	t := table{out, results}
	t.header("Situation", "Figure")
	for _, situation := range situations {
		t.medians(situation, "requests", "%.0f", requests)
		t.medians(situation, "CPU, ms", "%.0f", cpu)
		t.medians(situation, "heap, MB", "%.1f", heap)
		if situation == newImage {
			t.medians(situation, "until ready, s", "%.0f", func(c cost) float64 { return c.seconds })
		}
		if situation != afterSecret {
			t.medians(situation, "received, MB", "%.1f", received)
		}
	}
	t.row([]string{"Hand edits", "repaired"}, func(r result) string {
		if r.repairsDrift {
			return "yes"
		}
		return "no"
	})

	t.header("Situation", "Requests")
	for _, situation := range situations {
		for p := range purposes {
			of := func(c cost) float64 { return c.requests[p] }
			if slices.ContainsFunc(results, func(r result) bool { return r.median(situation, of) > 0 }) {
				t.medians(situation, purposeNames[p], "%.0f", of)
			}
		}
	}

	t.header("CPU over the rounds, ms")
	for _, situation := range []string{atRest, afterRestart, afterSecret} {
		t.row([]string{situation}, func(r result) string {
			values := r.sorted(situation, cpu)
			return fmt.Sprintf("%.0f to %.0f", values[0], values[len(values)-1])
		})
	}
	t.row([]string{"At rest, ours over theirs in one round"}, func(r result) string {
		if r.operator == results[0].operator {
			return ""
		}
		var ratios []float64
		for round, theirs := range r.costs[atRest] {
			ratios = append(ratios, results[0].costs[atRest][round].cpu/theirs.cpu)
		}
		return fmt.Sprintf("%.2f to %.2f", slices.Min(ratios), slices.Max(ratios))
	})
}
