package main

import (
	"bytes"
	"encoding/xml"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/peers/operators"
)

func TestMain(m *testing.M) {
	serveIfAsked()
	cluster.Main(m)
}

// The run itself checks that each operator works. This adds what does not depend on time.
func TestASmallRun(t *testing.T) {
	_, err := cluster.Binaries()
	if err != nil && os.Getenv("WORKLOADKIT_REQUIRE_CLUSTER") == "" {
		t.Skip(err)
	}
	const owners = 3
	results, err := compare(t.Context(), settings{owners: owners, rounds: 1, unrelated: 1, rolling: 2}, operators.All)
	cluster.Must(t, err)

	// On a busy machine a reconcile may straddle two readings, so only silence is asked for exactly.
	writesAtRest := map[string]bool{}
	for _, r := range results {
		writesAtRest[r.operator] = r.costs[atRest][0].requests[forChildren] > 0
	}
	want := map[string]bool{"workloadkit": false, "CreateOrUpdate": true, "CreateOrUpdate, guarded": false, "plain apply": true, "hash annotation": false}
	if diff := cmp.Diff(want, writesAtRest); diff != "" {
		t.Errorf("who writes at rest (-want +got):\n%s", diff)
	}

	var tables bytes.Buffer
	printTables(&tables, results)
	if !strings.Contains(tables.String(), "| Hand edits | repaired | yes | yes | yes | yes | no |") {
		t.Errorf("the tables do not say who repairs hand edits:\n%s", &tables)
	}
	cluster.Must(t, xml.Unmarshal(drawChart(results, owners), new(struct{})))
}
