package readiness_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/kubectl/pkg/polymorphichelpers"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/workloadkit/workloadkit/readiness"
)

// state is a line of the recording that the readiness package's TestRollouts makes.
type state struct {
	Step   string
	Done   bool // by the pods themselves
	Object *unstructured.Unstructured
}

func recorded(t *testing.T) []state {
	t.Helper()
	data, err := os.ReadFile("../../../../readiness/testdata/rollouts.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var states []state
	for line := range bytes.Lines(data) {
		var s state
		if err := json.Unmarshal(line, &s); err != nil {
			t.Fatal(err)
		}
		states = append(states, s)
	}
	return states
}

// verdict is an answer in the words of the readiness package, or "no answer".
type verdict string

func ours(u *unstructured.Unstructured) verdict { return verdict(readiness.Of(u).State.String()) }

func byKstatus(u *unstructured.Unstructured) verdict {
	result, err := kstatus.Compute(u)
	switch {
	case err != nil:
		return "no answer"
	case result.Status == kstatus.CurrentStatus:
		return "Ready"
	case result.Status == kstatus.FailedStatus:
		return "Failed"
	}
	return "Progressing"
}

func byKubectl(u *unstructured.Unstructured) verdict {
	viewer, err := polymorphichelpers.StatusViewerFor(u.GroupVersionKind().GroupKind())
	if err != nil {
		return "no answer"
	}
	switch _, done, err := viewer.Status(u, 0); {
	case err != nil && u.GetKind() == "Deployment":
		return "Failed"
	case err != nil:
		return "no answer"
	case done:
		return "Ready"
	}
	return "Progressing"
}

// TestDifferences pins every way in which a peer's answer differs from ours on the
// recorded states. docs/internals/readiness.md gives the reasons. With -v it prints the totals.
func TestDifferences(t *testing.T) {
	for _, tc := range []struct {
		name  string
		judge func(*unstructured.Unstructured) verdict
		want  map[string]bool
	}{
		{"readiness", ours, map[string]bool{}},
		{"kstatus", byKstatus, map[string]bool{
			"DaemonSet: Progressing where we say Ready":   true, // OnDelete
			"StatefulSet: Ready before the pods are":      true, // OnDelete; a partition rolled back
			"StatefulSet: Ready where we say Progressing": true, // OnDelete, within minReadySeconds
			"Job: Ready before the pods are":              true, // running
			"Job: Ready where we say Progressing":         true, // its pod has succeeded, but it is not Complete yet
		}},
		{"kubectl", byKubectl, map[string]bool{
			"Deployment: Ready before the pods are":       true, // scaling down
			"StatefulSet: Ready before the pods are":      true, // a partition rolled back
			"StatefulSet: Ready where we say Progressing": true, // scaling down
			"DaemonSet: no answer":                        true, // OnDelete
			"StatefulSet: no answer":                      true, // OnDelete
			"Job: no answer":                              true,
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			states := recorded(t)
			got := map[string]bool{}
			var same, falselyReady int
			for _, s := range states {
				theirs, mine := tc.judge(s.Object), ours(s.Object)
				var difference string
				switch {
				case theirs == "Ready" && !s.Done:
					falselyReady++
					difference = "Ready before the pods are"
				case theirs == mine:
					same++
					continue
				case theirs == "no answer":
					difference = string(theirs)
				default:
					difference = fmt.Sprintf("%s where we say %s", theirs, mine)
				}
				got[s.Object.GetKind()+": "+difference] = true
				t.Logf("%s, %s: %s", s.Object.GetKind(), s.Step, difference)
			}
			t.Logf("%d states: the same answer in %d, falsely ready in %d", len(states), same, falselyReady)
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("differences (-documented +found):\n%s", diff)
			}
		})
	}
}

func TestACustomResourceWithNoStatus(t *testing.T) {
	u := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Database"}}
	if diff := cmp.Diff([]verdict{"Progressing", "Ready"}, []verdict{ours(u), byKstatus(u)}); diff != "" {
		t.Errorf("ours and kstatus (-want +got):\n%s", diff)
	}
}
