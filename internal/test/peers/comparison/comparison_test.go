package comparison

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/internals/comparison.md")

func TestMain(m *testing.M) { cluster.Main(m) }

const page = "../../../../docs/internals/comparison.md"

var compared = []ways.Way{ways.Ours, ways.AssignSpec, ways.Hash, ways.TwoHashes, ways.Apply, ways.Flux, ways.OursTakingOver, ways.FluxTakingOver}

// A row is a situation with its outcomes, in the order of compared.
type row struct {
	situation
	group    string
	outcomes []outcome
}

// With -v, this prints the error or the difference behind each cell that is not right.
func TestTheTablesAreWhatHappens(t *testing.T) {
	var rows []row
	for _, g := range groups {
		for _, s := range g.situations {
			if s.object == nil {
				s.object = g.object
			}
			rows = append(rows, row{s, g.name, make([]outcome, len(compared))})
		}
	}
	site := newSite(t)
	t.Run("way", func(t *testing.T) {
		for column, way := range compared {
			t.Run(way.Name, func(t *testing.T) {
				t.Parallel()
				site.newRig(t, way).playAll(t, rows, column)
			})
		}
	})
	if t.Failed() {
		return
	}
	for _, r := range rows {
		for _, o := range r.outcomes {
			if o.verdict == "" {
				t.Log("-run has left out some histories, so the page is not checked")
				return
			}
		}
	}

	published, err := os.ReadFile(page)
	cluster.Must(t, err)
	measured := string(published)
	for _, table := range []string{scoreTable(rows), requestTable(rows), resultTable(rows)} {
		measured = replaceTable(t, measured, table)
	}
	if *update {
		cluster.Must(t, os.WriteFile(page, []byte(measured), 0o644))
		return
	}
	if diff := cmp.Diff(strings.Split(string(published), "\n"), strings.Split(measured, "\n")); diff != "" {
		t.Errorf("%s is out of date; run this test with -update (-page +measured):\n%s", page, diff)
	}
}

func (r *rig) playAll(t *testing.T, rows []row, column int) {
	for i, row := range rows {
		t.Run(row.group+": "+row.name, func(t *testing.T) {
			h := &history{rig: r, situation: row.situation, t: t, objectName: fmt.Sprintf("web-%d-%d", column, i)}
			row.outcomes[column] = h.play()
		})
	}
}

// replaceTable puts table in place of the one in text that has the same first heading.
func replaceTable(t *testing.T, text, table string) string {
	heading, _, _ := strings.Cut(table, " | ")
	before, rest, found := strings.Cut(text, "\n"+heading+" | ")
	if !found {
		t.Fatalf("%s has no table that starts with %q", page, heading)
	}
	_, after, _ := strings.Cut(rest, "\n\n")
	return before + "\n" + table + "\n" + after
}
