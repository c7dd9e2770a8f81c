package main

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestStory(t *testing.T) {
	var output strings.Builder
	env := cluster.New(t)
	s, err := newStage(t.Context(), env.Config, env.Namespace, &screen{w: &output})
	cluster.Must(t, err)

	err = s.tell(t.Context(), story)
	t.Log(output.String())
	cluster.Must(t, s.operator.stop())
	cluster.Must(t, err)
	for _, want := range []string{
		"sent 0 requests",
		"1 rollout replaced 3 pods",
		"Repaired Deployment " + env.Namespace + "/web: spec.replicas (changed by kubectl-edit)",
		`container app: cannot pull image "web:typo"`,
		"Ready on 2 of 2 nodes",
		"claim data-db-0 has 1Gi of 2Gi",
		"2 volumes have 2Gi",
		"0 of 2 pods restarted",
		"the restarts: store-2, store-0, store-1.",
	} {
		if !strings.Contains(output.String(), want) {
			t.Errorf("the output lacks %q", want)
		}
	}

	t.Run("a step fails without the operator", func(t *testing.T) {
		s.patience = time.Second
		if err := s.tell(t.Context(), story[4:]); err == nil || !strings.Contains(err.Error(), "step 1 does not hold") {
			t.Errorf("got %v, want the first step to fail", err)
		}
	})
}

func TestScreen(t *testing.T) {
	for _, tc := range []struct {
		name  string
		width int
		want  string
	}{
		{"a pipe gets no progress", 0, "done\n"},
		{"a terminal gets it once, and erased", 80, "\r\x1b[K   ... rolling out\r\x1b[Kdone\n"},
		{"a narrow terminal gets what fits", 12, "\r\x1b[K   ... roll\r\x1b[Kdone\n"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var output strings.Builder
			s := &screen{w: &output, width: tc.width}
			s.progress("rolling out")
			s.progress("rolling out")
			s.line("done")
			if diff := cmp.Diff(tc.want, output.String()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
