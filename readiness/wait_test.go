package readiness_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/workloadkit/workloadkit/readiness"
)

// These tests run on synctest's clock, so the durations are exact and cost nothing.
// A test there also fails if Wait leaves a goroutine behind.

const timeout = 10 * time.Minute

// pollOnly hides a client's ability to watch.
type pollOnly struct{ client.Reader }

// inBothModes runs test with a reader that can watch, and with one that cannot.
func inBothModes(t *testing.T, name string, test func(t *testing.T, reader func(client.WithWatch) client.Reader)) {
	t.Run(name+", watching", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(t, func(c client.WithWatch) client.Reader { return c }) })
	})
	t.Run(name+", polling", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(t, func(c client.WithWatch) client.Reader { return pollOnly{c} }) })
	})
}

// timed returns how long Wait took, to the nearest five seconds below, and its error.
func timed(t *testing.T, w readiness.Waiter, r client.Reader, objs ...client.Object) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	start := time.Now()
	err := w.Wait(ctx, r, objs...)
	return time.Since(start).Truncate(5 * time.Second), err
}

// setStatusAt replaces the status of obj after a delay.
func setStatusAt(t *testing.T, delay time.Duration, c client.Client, obj client.Object, status string) {
	kind, err := c.GroupVersionKindFor(obj)
	must(t, err)
	next := typed(t, parse(t, kind.GroupVersion().String()+" "+kind.Kind, "metadata: {name: "+obj.GetName()+"}, status: {"+status+"}"))
	timer := time.AfterFunc(delay, func() {
		if err := c.Status().Update(t.Context(), next); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() { timer.Stop() })
}

const rolledOut = `observedGeneration: 2, replicas: 1, updatedReplicas: 1, availableReplicas: 1`

func TestWaitOnARollout(t *testing.T) {
	const (
		crashed       = "Deployment shop/web: pod a, container app: exited with code 1"
		unschedulable = `conditions: [{type: PodScheduled, status: "False", message: no room}]`
	)
	type change struct {
		at      time.Duration
		ofPod   bool
		toState string
	}
	const s = time.Second
	for _, tc := range []struct {
		name     string
		waiter   readiness.Waiter
		timedOut string
		noPods   bool
		changes  []change
		wantTook time.Duration
		wantErr  string
	}{
		{name: "returns when it is ready", changes: []change{{60 * s, false, rolledOut}}, wantTook: 60 * s},
		{name: "ends a grace after a pod fails", changes: []change{{60 * s, true, podCrashes}}, wantTook: 105 * s, wantErr: crashed},
		{name: "takes a longer grace", waiter: readiness.Waiter{Grace: time.Minute}, changes: []change{{0, true, podCrashes}}, wantTook: 60 * s, wantErr: crashed},
		{name: "gives an invalid image name no grace", changes: []change{{10 * s, true, `containerStatuses: [{name: app, image: Web, state: {waiting: {reason: InvalidImageName}}}]`}},
			wantTook: 10 * s, wantErr: `Deployment shop/web: pod a, container app: cannot pull image "Web": the name is invalid`},
		{name: "takes no grace", waiter: readiness.Waiter{Grace: -1}, changes: []change{{10 * s, true, podCrashes}}, wantTook: 10 * s, wantErr: crashed},
		{name: "lets a pod recover within the grace", changes: []change{{0, true, podCrashes}, {10 * s, true, podReady}, {60 * s, false, rolledOut}}, wantTook: 60 * s},
		{name: "lets a restarted container take its time", changes: []change{{0, true, podCrashes}, {5 * s, true, podRestarts}, {60 * s, false, rolledOut}}, wantTook: 60 * s},
		{name: "does not start the grace anew at each restart", changes: []change{{0, true, podCrashes}, {5 * s, true, podRestarts}, {50 * s, true, podCrashes}}, wantTook: 50 * s, wantErr: crashed},
		{name: "keeps waiting for a node", changes: []change{{0, true, unschedulable}}, wantTook: timeout,
			wantErr: "context deadline exceeded while waiting: Deployment shop/web: pod a: cannot be scheduled: no room"},
		{name: "ends on this rollout's deadline", timedOut: "web-new", wantTook: 45 * s, wantErr: "Deployment shop/web: passed its progress deadline with 0 of 1 pods updated"},
		{name: "outlasts a left-over deadline", timedOut: "web-old", changes: []change{{60 * s, false, rolledOut}}, wantTook: 60 * s},
		{name: "works without the right to list pods", noPods: true, changes: []change{{0, true, podCrashes}, {60 * s, false, rolledOut}}, wantTook: 60 * s},
		{name: "still explains what a check leaves to Of", waiter: readiness.Waiter{Check: readiness.Of}, changes: []change{{0, true, podCrashes}}, wantTook: 45 * s, wantErr: crashed},
		{name: "goes by a check", waiter: readiness.Waiter{Check: readiness.Exists}},
		{name: "names the object for a check", waiter: readiness.Waiter{Check: func(client.Object) readiness.Status { return failed("Mine", "no good") }},
			wantTook: 45 * s, wantErr: "Deployment shop/web: no good"},
	} {
		inBothModes(t, tc.name, func(t *testing.T, reader func(client.WithWatch) client.Reader) {
			world := scene{t}
			d, pod := parse(t, "apps/v1 Deployment", stuckDeployment(tc.timedOut)), world.pod("a", "web-new", ``, ``)
			c := world.client(typed(t, d), world.replicaSet("new"), pod)
			for _, change := range tc.changes {
				setStatusAt(t, change.at, c, map[bool]client.Object{true: pod, false: d}[change.ofPod], change.toState)
			}
			if tc.noPods {
				c = refusing(c, errForbidden)
			}
			before := d.DeepCopy()
			took, err := timed(t, tc.waiter, reader(c), d)
			equal(t, tc.wantTook, took)
			equal(t, before, d)
			if tc.wantErr == "" {
				must(t, err)
				return
			}
			equal(t, tc.wantErr, fmt.Sprint(err))
			var notReady *readiness.NotReadyError
			equal(t, true, errors.As(err, &notReady))
			equal(t, took == timeout, errors.Is(err, context.DeadlineExceeded))
		})
	}
}

func TestWaitWithoutReplicaSetsOutlastsADeadlineThatTheWriteAlreadyHad(t *testing.T) {
	inBothModes(t, "left over", func(t *testing.T, reader func(client.WithWatch) client.Reader) {
		live := typed(t, parse(t, "apps/v1 Deployment", stuckDeployment("web-old"))).(*appsv1.Deployment)
		reply := live.DeepCopy()
		reply.Status.ObservedGeneration = 1
		c := scene{t}.client(live)
		setStatusAt(t, time.Minute, c, live, rolledOut)
		took, err := timed(t, readiness.Waiter{}, reader(refusing(c, errForbidden)), reply)
		must(t, err)
		equal(t, time.Minute, took)
	})
}

func TestWaitIgnoresWhatIsOlderThanTheWrite(t *testing.T) {
	then, now := metav1.Unix(100, 0), metav1.Unix(200, 0)
	written := metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "new", Generation: 2, ResourceVersion: "10", CreationTimestamp: now}
	for _, tc := range []struct {
		name     string
		shown    *metav1.ObjectMeta
		wantTook time.Duration
	}{
		{"no object yet", nil, time.Minute},
		{"an earlier generation", &metav1.ObjectMeta{UID: "new", Generation: 1}, time.Minute},
		{"an earlier version of the same generation", &metav1.ObjectMeta{UID: "new", Generation: 2, ResourceVersion: "9"}, time.Minute},
		{"a predecessor", &metav1.ObjectMeta{UID: "old", Generation: 7, CreationTimestamp: then}, time.Minute},
		{"a predecessor from the same second", &metav1.ObjectMeta{UID: "old", Generation: 7, CreationTimestamp: now}, time.Minute},
		{"a predecessor with an earlier version", &metav1.ObjectMeta{UID: "old", Generation: 7, ResourceVersion: "9", CreationTimestamp: now}, time.Minute},
		{"a successor from the same second counts", &metav1.ObjectMeta{UID: "newer", Generation: 1, ResourceVersion: "12", CreationTimestamp: now}, 0},
		{"a successor counts", &metav1.ObjectMeta{UID: "newer", Generation: 1, CreationTimestamp: metav1.Unix(300, 0)}, 0},
	} {
		inBothModes(t, tc.name, func(t *testing.T, reader func(client.WithWatch) client.Reader) {
			caughtUp := time.Now().Add(time.Minute)
			c := interceptor.NewClient(scene{t}.client(), interceptor.Funcs{
				Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
					shown := tc.shown
					if !time.Now().Before(caughtUp) {
						shown = &written
					}
					if shown == nil {
						return c.Get(ctx, key, obj)
					}
					obj.(*corev1.Service).ObjectMeta = *shown
					return nil
				},
			})
			took, err := timed(t, readiness.Waiter{}, reader(c), &corev1.Service{ObjectMeta: written})
			must(t, err)
			equal(t, tc.wantTook, took)
		})
	}
}

func TestWaitOnManyObjects(t *testing.T) {
	inBothModes(t, "ready means all at once", func(t *testing.T, reader func(client.WithWatch) client.Reader) {
		a, b := scene{t}.pod("a", "web", ``, podReady), scene{t}.pod("b", "web", ``, ``)
		c := scene{t}.client(a, b)
		setStatusAt(t, 10*time.Second, c, a, podUnready)
		setStatusAt(t, 20*time.Second, c, b, podReady)
		setStatusAt(t, 30*time.Second, c, a, podReady)
		progress := map[client.Object]string{}
		took, err := timed(t, readiness.Waiter{Progress: func(obj client.Object, s readiness.Status) { progress[obj] += s.Reason + " " }}, reader(c), a, b)
		must(t, err)
		equal(t, 30*time.Second, took)
		equal(t, []string{"Ready PodNotReady Ready ", "Pending Ready "}, []string{progress[a], progress[b]})
	})
	inBothModes(t, "a failed Job ends it at once", func(t *testing.T, reader func(client.WithWatch) client.Reader) {
		job := parse(t, "batch/v1 Job", `status: {conditions: [{type: Failed, status: "True"}]}`)
		took, err := timed(t, readiness.Waiter{}, reader(scene{t}.client(job)), parse(t, "v1 Secret", ``), job)
		equal(t, "0s Job shop/web: failed", fmt.Sprint(took, " ", err))
	})
	inBothModes(t, "cancelling names each one", func(t *testing.T, reader func(client.WithWatch) client.Reader) {
		var objs []client.Object
		var want []string
		for _, name := range strings.Fields("a b c d e f g") {
			objs = append(objs, parse(t, "v1 Secret", `metadata: {name: `+name+`}`))
			want = append(want, "Secret shop/"+name+": does not exist")
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, cancel)
		err := readiness.Wait(ctx, reader(scene{t}.client()), objs...)
		equal(t, "context canceled while waiting: "+strings.Join(want, "; "), fmt.Sprint(err))
		equal(t, true, errors.Is(err, context.Canceled))
	})
	must(t, readiness.Wait(t.Context(), scene{t}.client()))
}

func TestWaitReadsOnlyAsOftenAsItMust(t *testing.T) {
	expired := func(w *watch.RaceFreeFakeWatcher) { w.Error(&apierrors.NewResourceExpired("too old").ErrStatus) }
	for _, tc := range []struct {
		name     string
		watchErr error
		spoil    func(*watch.RaceFreeFakeWatcher) // applied to the first watch, or with always to each
		always   bool
		maxGets  int32
	}{
		{name: "a watch spares all polling", maxGets: 2},
		{name: "a dropped watch is resumed", spoil: (*watch.RaceFreeFakeWatcher).Stop, maxGets: 3},
		{name: "an expired watch is resumed", spoil: expired, maxGets: 3},
		{name: "watches that always drop cause no busy loop", spoil: expired, always: true, maxGets: 40},
		{name: "without the right to watch it backs off", watchErr: errForbidden, maxGets: 40},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d := parse(t, "apps/v1 Deployment", stuckDeployment(""))
				plain := scene{t}.client(typed(t, d), scene{t}.replicaSet("new"))
				var gets, watches atomic.Int32
				c := interceptor.NewClient(plain, interceptor.Funcs{
					Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
						gets.Add(1)
						return c.Get(ctx, key, obj)
					},
					Watch: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) (watch.Interface, error) {
						if tc.watchErr != nil {
							return nil, tc.watchErr
						}
						if tc.spoil != nil && (watches.Add(1) == 1 || tc.always) {
							w := watch.NewRaceFreeFake()
							tc.spoil(w)
							return w, nil
						}
						return c.Watch(ctx, list, opts...)
					},
				})
				setStatusAt(t, time.Minute, plain, d, rolledOut)
				took, err := timed(t, readiness.Waiter{}, c, d)
				must(t, err)
				equal(t, time.Minute, took)
				if gets.Load() > tc.maxGets {
					t.Errorf("%d reads, want at most %d", gets.Load(), tc.maxGets)
				}
			})
		})
	}
}

func TestWaitThroughReadErrors(t *testing.T) {
	for _, tc := range []struct {
		name        string
		err         error
		from, until time.Duration
		wantTook    time.Duration
		wantErr     bool
	}{
		{"an outage is sat out", errors.New("connection refused"), 0, time.Minute, time.Minute, false},
		{"throttling is sat out", apierrors.NewTooManyRequests("slow down", 1), 0, time.Minute, time.Minute, false},
		{"Forbidden from the start ends it", errForbidden, 0, timeout, 0, true},
		{"Forbidden for a moment does not", errForbidden, 10 * time.Second, 25 * time.Second, 25 * time.Second, false},
		{"Forbidden for good ends it after the grace", errForbidden, 10 * time.Second, timeout, 65 * time.Second, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, pod := time.Now(), scene{t}.pod("a", "web", ``, ``)
				plain := scene{t}.client(pod)
				setStatusAt(t, 20*time.Second, plain, pod, podReady)
				took, err := timed(t, readiness.Waiter{}, interceptor.NewClient(plain, interceptor.Funcs{
					Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
						if since := time.Since(start); tc.from <= since && since < tc.until {
							return tc.err
						}
						return c.Get(ctx, key, obj)
					},
				}), pod)
				equal(t, tc.wantTook, took)
				if tc.wantErr != (err != nil) || tc.wantErr && !errors.Is(err, tc.err) {
					t.Errorf("got the error %v", err)
				}
			})
		})
	}
}

func TestWaitIsNotHeldUpByACacheThatCannotListPods(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := parse(t, "apps/v1 Deployment", stuckDeployment(""))
		plain := scene{t}.client(typed(t, d))
		setStatusAt(t, 30*time.Second, plain, d, rolledOut)
		took, err := timed(t, readiness.Waiter{}, pollOnly{interceptor.NewClient(plain, interceptor.Funcs{
			List: func(ctx context.Context, _ client.WithWatch, _ client.ObjectList, _ ...client.ListOption) error {
				<-ctx.Done()
				return ctx.Err()
			},
		})}, d)
		must(t, err)
		equal(t, 30*time.Second, took)
	})
}

func TestWaitRejectsWhatItCouldNeverRead(t *testing.T) {
	c := fake.NewClientBuilder().WithScheme(runtime.NewScheme()).Build()
	named := metav1.ObjectMeta{Namespace: "shop", Name: "web"}
	for _, tc := range []struct {
		reader client.Reader
		obj    client.Object
		want   string
	}{
		{c, nil, "cannot wait for a nil object"},
		{c, (*corev1.Pod)(nil), "cannot wait for a nil object"},
		{nil, &corev1.Pod{ObjectMeta: named}, "waiting for Pod shop/web: the reader is nil"},
		{(*pollOnly)(nil), &corev1.Pod{ObjectMeta: named}, "Pod shop/web: the reader is nil; pass a client"},
		{c, &corev1.Pod{}, "it has no name"},
		{c, struct{ *corev1.Pod }{&corev1.Pod{ObjectMeta: named}}, "pass a pointer"},
		{c, &Database{ObjectMeta: named}, "waiting for Database shop/web: no kind is registered"},
		{c, &metav1.PartialObjectMetadata{ObjectMeta: named}, "'Kind' is missing"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if took, err := timed(t, readiness.Waiter{}, tc.reader, tc.obj); took > 0 || !strings.Contains(fmt.Sprint(err), tc.want) {
					t.Errorf("after %v: %v", took, err)
				}
			})
		})
	}
}
