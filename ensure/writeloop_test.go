package ensure_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

func TestWriteLoops(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name  string
		round func(w *world, n int)
		says  []string // nothing if it is no loop
	}{
		{"two writers fight", func(w *world, _ int) {
			_, err := w.try(configMap())
			must(w.t, err)
			w.edit("rival", configMap(), data("a", "theirs"))
		}, []string{"at data.a", "field manager rival", "ensure.Ignore"}},
		{"a slice is built from a map", func(w *world, n int) {
			pairs := []string{"A", "1", "B", "1", "C", "1", "D", "1"}
			_, err := w.try(deployment(env(slices.Concat(pairs[2*(n%4):], pairs[:2*(n%4)])...)))
			must(w.t, err)
		}, []string{appPath + ".env", "sort what you build"}},
		{"one name is ensured twice", func(w *world, _ int) {
			_, first := w.try(secret())
			_, second := w.try(secret(data("password", "other")))
			must(w.t, errors.Join(first, second))
		}, []string{"at data.password", "once per reconcile"}},
		{"two sets adopt one object", func(w *world, _ int) {
			for _, name := range []string{"a", "b"} {
				_, err := w.set(ensure.Named(name)).Object(w.ctx, w.here(configMap()), ensure.Adopt())
				must(w.t, err)
			}
		}, []string{ensure.SetLabel, "give it to one set"}},
		{"someone gives a Job a TTL", func(w *world, _ int) {
			_, err := w.try(job())
			must(w.t, err)
			must(w.t, w.admin.Patch(w.ctx, w.here(job()), client.RawPatch(types.MergePatchType, []byte(`{"spec": {"ttlSecondsAfterFinished": 0}}`))))
			w.awaitGone(job())
			w.sync(job())
		}, []string{"ttlSecondsAfterFinished"}},
		{"an input changes again and again", func(w *world, n int) {
			_, err := w.try(secret(data("password", fmt.Sprint("rotation ", n))))
			must(w.t, err)
		}, nil},
		{"the owner switches back and forth", func(w *world, n int) {
			w.edit(editor, w.owner, label("round", fmt.Sprint(n)))
			w.owner = w.live(w.owner).(*corev1.ConfigMap)
			_, err := w.try(configMap(data("a", fmt.Sprint(n%2))))
			must(w.t, err)
		}, nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			takeEvents, logged := w.listen()
			for n := range 12 {
				tc.round(w, n)
			}
			told := slices.DeleteFunc(w.changes, func(c ensure.Change) bool { return c.WriteLoop == "" })
			events := slices.DeleteFunc(takeEvents(), func(event string) bool { return !strings.HasPrefix(event, "Warning WriteLoop ") })
			want := min(len(tc.says), 1)
			equal(t, "hook calls, events and log lines", []int{want, want, want},
				[]int{len(told), len(events), strings.Count(logged.String(), `"msg"="An object keeps being written"`)})
			if len(told) > 0 {
				mentions(t, errors.New(told[0].WriteLoop), tc.says...)
				equal(t, "a value is in it", false, leaks(told[0].WriteLoop))
			}
		})
	}
}

func TestWriteLoopNeedsRestlessRepeats(t *testing.T) {
	loop := func(want int, round func(w *world, n int)) func(*world) {
		return func(w *world) {
			for n := range 20 {
				round(w, n)
			}
			told := slices.DeleteFunc(w.changes, func(c ensure.Change) bool { return c.WriteLoop == "" })
			if len(told) != want {
				w.t.Errorf("%d warnings, want %d", len(told), want)
			}
		}
	}
	eachInItsWorld(t, map[string]func(*world){
		"a count that follows an input": loop(0, func(w *world, n int) {
			w.converge(configMap(data("ready", fmt.Sprint([]int{1, 2, 3, 2}[n%4]))))
		}),
		"a Job that we run and remove": loop(0, func(w *world, _ int) {
			w.converge(job())
			_, err := w.set().Absent(w.ctx, w.here(job()))
			must(w.t, err)
			w.awaitGone(job())
			w.sync(job())
		}),
		"a dry run": loop(0, func(w *world, _ int) {
			_, err := w.set(ensure.DryRun()).Object(w.ctx, w.here(configMap()))
			must(w.t, err)
		}),
		"a fight while the owner's status changes": loop(1, func(w *world, n int) {
			if n == 0 {
				w.createAs(editor, service(), nil)
			}
			owner := w.here(service())
			must(w.t, w.admin.Status().Patch(w.ctx, owner, client.RawPatch(types.MergePatchType, fmt.Appendf(nil,
				`{"status":{"conditions":[{"type":"A","status":"True","reason":"A","message":"%d","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`, n))))
			_, err := w.ensurer.For(owner).Object(w.ctx, w.here(configMap()))
			must(w.t, err)
			w.edit("rival", configMap(), data("a", "theirs"))
		}),
	})
}
