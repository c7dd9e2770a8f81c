package ensure_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

func TestSeveralSetsReportOnOneOwner(t *testing.T) {
	waiting, ready := readiness.Waiting("Pending", "it waits").Err(), error(nil)
	for name, second := range map[string]func(client.Client, *ensure.Ensurer) (*ensure.Ensurer, ensure.SetOption){
		"named sets": func(_ client.Client, e *ensure.Ensurer) (*ensure.Ensurer, ensure.SetOption) {
			return e, ensure.Named("b, (c)")
		},
		"controllers": func(c client.Client, _ *ensure.Ensurer) (*ensure.Ensurer, ensure.SetOption) {
			return ensure.New(c, "other"), ensure.Named("")
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				shop := &fixture.Shop{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 1}}
				c := fake.NewClientBuilder().WithScheme(testScheme).WithObjects(shop).WithStatusSubresource(shop).Build()
				a := ensure.New(c, manager)
				b, option := second(c, a)
				report := func(set *ensure.Set, err error) string {
					_, err = set.Report(t.Context(), err, &shop.Status.Conditions)
					must(t, err)
					return meta.FindStatusCondition(shop.Status.Conditions, "Ready").Reason
				}
				first := func(err error) string { return report(a.For(shop, ensure.AllowEmpty()), err) }
				other := func(err error) string {
					set := b.For(shop, option)
					_, _ = set.Object(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "b"}}, ensure.NoOwnerReference())
					return report(set, err)
				}
				for _, step := range []struct {
					first, other error
					want         string // after each of them, and at rest
					isNew        bool
				}{
					{first: ready, other: ready, want: "Ready Ready Ready"},
					{first: errFailed, other: ready, want: "Broken Broken Broken"},
					{first: errFailed, other: waiting, want: "Broken Broken Broken"},
					{first: ready, other: waiting, want: "Pending Pending Pending"},
					{first: waiting, other: errFailed, want: "Pending Broken Broken"},
					{first: ready, other: errFailed, want: "Pending Broken Broken", isNew: true},
					{first: ready, other: ready, want: "Broken Ready Ready"},
				} {
					if step.isNew {
						shop.Generation++
						must(t, c.Update(t.Context(), shop))
					}
					got := first(step.first) + " " + other(step.other)
					version := shop.ResourceVersion
					first(step.first)
					equal(t, "reasons", step.want, got+" "+other(step.other))
					equal(t, "the version at rest", version, shop.ResourceVersion)
				}

				other(errFailed) // and goes out of use
				shop.Generation++
				must(t, c.Update(t.Context(), shop))
				equal(t, "at first", "Pending", first(ready))
				<-time.After(7 * time.Minute)
				equal(t, "in the end", "Ready", first(ready))
			})
		})
	}
}

// Each write of the status wakes the controller, so one for each message would be a busy loop.
func TestMessagesOfOneSortAreNotEachWritten(t *testing.T) {
	for name, reasons := range map[string][2]string{
		"the steps of a rollout": {readiness.ReasonRollingOut, readiness.ReasonUnavailable},
		"a wait that counts":     {"Restoring", "Restoring"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				shop := &fixture.Shop{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 1}}
				c := fake.NewClientBuilder().WithScheme(testScheme).WithObjects(shop).WithStatusSubresource(shop).Build()
				ensurer, shown := ensure.New(c, manager), []string{}
				report := func(wait readiness.Status) {
					set := ensurer.For(shop, ensure.OnReport(func(status readiness.Status) { shop.Status.URL = status.Message }))
					_, err := set.Report(t.Context(), wait.Err(), &shop.Status.Conditions)
					must(t, errors.Join(err, c.Get(t.Context(), client.ObjectKeyFromObject(shop), shop)))
					equal(t, "what OnReport has set", shop.Status.Conditions[0].Message, shop.Status.URL)
					shown = slices.Compact(append(shown, shop.Status.URL))
				}
				for second := range 45 {
					report(readiness.Waiting(reasons[second%2], fmt.Sprint(second)))
					<-time.After(time.Second)
				}
				report(readiness.Waiting(readiness.ReasonUnschedulable, "a cause"))
				report(readiness.Status{State: readiness.Failed, Reason: readiness.ReasonUnschedulable, Message: "a failure"})
				equal(t, "messages", []string{"0", "10", "20", "30", "40", "a cause", "a failure"}, shown)
			})
		})
	}
}

func TestEveryWaitBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ensurer := ensure.New(fake.NewClientBuilder().Build(), manager)
		delay := func(message string) time.Duration {
			_, result, err := ensurer.For(nil).Finish(t.Context(), readiness.Waiting("Pending", message).Err())
			must(t, err)
			return result.RequeueAfter
		}
		var seconds []int
		for range 11 {
			next := delay("the same")
			seconds = append(seconds, int(next.Seconds()))
			<-time.After(next)
		}
		equal(t, "delays", []int{5, 5, 5, 7, 11, 16, 25, 37, 56, 60, 60}, seconds)
		equal(t, "after some progress", 5*time.Second, delay("another"))
	})
}

func TestNameThatIsTakenCanBeKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createAs(editor, secret(), nil)
	set := w.set(ensure.AllowEmpty())
	result, _ := set.Object(w.ctx, w.here(secret()))
	status, _, err := set.Finish(w.ctx, nil)
	mentions(t, err, "ensure.Adopt")
	equal(t, "advice for the author in a status", false, strings.Contains(status.Message+result.Status.Message, "ensure."))
	set.Keep(w.here(secret()))
	status, _, err = set.Finish(w.ctx, nil)
	must(t, errors.Join(err, status.Err()))
}

func TestChildThatTheCollectorHasMissed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(secret(), ensure.Created)
	// To the garbage collector, the earlier owner is still there.
	later := with(w.owner, func(o client.Object) { o.SetUID("later") })
	for age, want := range map[time.Duration]readiness.State{time.Second: readiness.Progressing, time.Hour: readiness.Failed} {
		later.CreationTimestamp = metav1.NewTime(time.Now().Add(-age))
		result, err := w.ensurer.For(later).Object(w.ctx, w.here(secret()))
		must(t, err)
		equal(t, "state", want, result.Status.State)
		equal(t, "it says what to do", want == readiness.Failed, strings.Contains(result.Status.Message, "remove its owner reference"))
	}
}
