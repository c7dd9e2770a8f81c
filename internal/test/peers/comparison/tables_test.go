package comparison

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type table struct{ strings.Builder }

func newTable(heading string) *table {
	t := &table{}
	t.line(heading, func(column int) string { return compared[column].Name })
	t.line("---", func(int) string { return "---" })
	return t
}

func (t *table) line(first string, cell func(column int) string) {
	cells := []string{first}
	for column := range compared {
		cells = append(cells, cell(column))
	}
	t.WriteString("| " + strings.Join(cells, " | ") + " |\n")
}

// total adds a line that counts, for each way, the rows whose outcome passes.
func (t *table) total(name string, rows []row, passes func(outcome) bool) {
	t.line(fmt.Sprintf("%s, of %d", name, len(rows)), func(column int) string {
		return strconv.Itoa(len(where(rows, func(r row) bool { return passes(r.outcomes[column]) })))
	})
}

func where(rows []row, keep func(row) bool) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !keep(r) })
}

func scoreTable(rows []row) string {
	t := newTable("Score")
	t.total("Right results", rows, func(o outcome) bool { return o.verdict.isRight() })
	withAddition := where(rows, func(r row) bool { return r.outcomes[0].hasAddition })
	t.total("Additions kept", withAddition, func(o outcome) bool { return o.verdict == kept })
	t.total("No request at rest", rows, func(o outcome) bool { return o.restingRequests == 0 })
	return t.String()
}

func requestTable(rows []row) string {
	t := newTable("Requests")
	for _, r := range where(rows, func(r row) bool { return r.counted }) {
		t.line(r.name, func(column int) string {
			o := r.outcomes[column]
			if !o.verdict.isRight() {
				return fmt.Sprintf("%d, %s", o.firstRequests, o.verdict)
			}
			return strconv.Itoa(o.firstRequests)
		})
	}
	return t.String()
}

func resultTable(rows []row) string {
	t := newTable("Situation")
	for _, g := range groups {
		t.line("**"+g.name+"**", func(int) string { return "" })
		for _, r := range where(rows, func(r row) bool { return r.group == g.name }) {
			t.line(r.name, func(column int) string {
				v := r.outcomes[column].verdict
				if !v.isRight() {
					return "**" + string(v) + "**"
				}
				return string(v)
			})
		}
	}
	return t.String()
}
