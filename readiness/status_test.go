package readiness_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/workloadkit/workloadkit/readiness"
)

func TestErr(t *testing.T) {
	must(t, ready("").Err())
	for want, s := range map[string]readiness.Status{
		"the database is starting": waiting("Database", "the database is starting"),
		"not ready: Broken":        failed("Broken", ""),
		"not ready: Progressing":   {},
	} {
		var notReady *readiness.NotReadyError
		if !errors.As(fmt.Errorf("wrapped: %w", s.Err()), &notReady) {
			t.Fatalf("%v gives no NotReadyError", s)
		}
		equal(t, s, notReady.Status)
		equal(t, want, notReady.Error())
	}
}

func TestCondition(t *testing.T) {
	for _, tc := range []struct {
		name   string
		status readiness.Status
		want   string
	}{
		{"ready is True", ready("fine"), "True Ready fine"},
		{"failed is False", failed("Broken", "why"), "False Broken why"},
		{"the zero value has a reason", readiness.Status{}, "False Progressing "},
		{"a ready status without a reason gets one", readiness.Status{State: readiness.Ready}, "True Ready "},
		{"a reason with nothing usable is replaced", failed("404 ✗", ""), "False Failed "},
		{"a phrase becomes one word", waiting("waiting for db-1:", ""), "False waitingForDb1 "},
		{"a valid reason is kept", waiting("a_B,c:1", ""), "False a_B,c:1 "},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := tc.status.Condition("Available", 7)
			equal(t, "Available 7 "+tc.want, fmt.Sprintf("%s %d %s %s %s", c.Type, c.ObservedGeneration, c.Status, c.Reason, c.Message))
		})
	}
}

func TestConditionIsAlwaysValid(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "Z", "9", "_", ",", ":", " ", "-", "é", "世", "\xff", "\n"}
	text := func() string {
		var b strings.Builder
		for range random.IntN(6) {
			b.WriteString(strings.Repeat(pieces[random.IntN(len(pieces))], []int{1, 1, 2, 1023, 20000}[random.IntN(5)]))
		}
		return b.String()
	}
	for range 1000 {
		s := readiness.Status{State: readiness.State(random.IntN(5) - 1), Reason: text(), Message: text()}
		c := s.Condition("Ready", random.Int64N(4)-1)
		if errs := validation.ValidateConditions([]metav1.Condition{c}, field.NewPath("conditions")); len(errs) > 0 || !utf8.ValidString(c.Message) {
			t.Fatalf("reason %.40q, message %.40q: %v", s.Reason, s.Message, errs)
		}
	}
}

func TestAll(t *testing.T) {
	var many []readiness.Status
	for _, name := range strings.Fields("a b c d e f g") {
		many = append(many, waiting("Slow", name))
	}
	for _, tc := range []struct {
		name     string
		statuses []readiness.Status
		want     readiness.Status
	}{
		{"nothing is not ready", nil, waiting(readiness.ReasonUnknown, "there is nothing to judge yet")},
		{"one is itself", []readiness.Status{ready("x")}, ready("x")},
		{"all ready", []readiness.Status{ready("x"), ready("y")}, ready("everything is ready")},
		{"the zero value is not ready", []readiness.Status{ready("x"), {}}, readiness.Status{}},
		{"ready ones are left out", []readiness.Status{ready("x"), waiting("A", "a"), waiting("B", "b")}, waiting("A", "a; b")},
		{"a failure comes first", []readiness.Status{waiting("A", "a"), failed("Z", "z")}, failed("Z", "z; a")},
		{"a crash comes first while the container is down", []readiness.Status{waiting("A", "a"), failed("Crashing", "z")}, failed("Crashing", "z; a")},
		{"and while it runs again", []readiness.Status{waiting("A", "a"), waiting("Crashing", "z")}, waiting("Crashing", "z; a")},
		{"two that crash by turns keep their order", []readiness.Status{waiting("OOMKilled", "a"), failed("Crashing", "z")}, failed("OOMKilled", "a; z")},
		{"another failure comes before a crash", []readiness.Status{failed("Crashing", "a"), failed("Z", "z")}, failed("Z", "z; a")},
		{"a repeat is listed once", []readiness.Status{waiting("A", "a"), waiting("A", "a")}, waiting("A", "a")},
		{"a long list is cut", many, waiting("Slow", "a; b; c; d; e; and 2 more")},
		{"a long message is cut", []readiness.Status{waiting("A", strings.Repeat("a", 1<<20)), waiting("B", "b")}, waiting("A", strings.Repeat("a", 4093)+"...; b")},
	} {
		t.Run(tc.name, func(t *testing.T) {
			before := slices.Clone(tc.statuses)
			equal(t, tc.want, readiness.All(tc.statuses...))
			equal(t, before, tc.statuses)
			slices.Reverse(tc.statuses)
			equal(t, tc.want, readiness.All(tc.statuses...))
		})
	}
}
