package readiness_test

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/realnode"
	"github.com/workloadkit/workloadkit/readiness"
)

// How a Wait ends that starts at the last write of the spec.
type ending string

const (
	succeeds    ending = "succeeds"
	fails       ending = "fails"
	failsAtOnce ending = "fails before its grace is over"
	goesOn      ending = "goes on"
)

// verdict is what should be concluded from one recording.
type verdict struct {
	cause readiness.Status // shown for one unbroken stretch
	then  readiness.Status // the last status, if it is not the cause
	wait  ending
	// bouts allows for the first of a series of evictions, which is no loop yet.
	bouts bool
	// others allows for other pods that fail in the same way.
	others bool
	// needsMemory means that only an earlier version of the workload hints at the cause.
	needsMemory bool
}

var (
	recovered = ready("rolled out")
	overflows = `was evicted: Usage of EmptyDir volume "data" exceeds the limit "1Mi"`
	sysctl    = `was rejected by its node: forbidden sysctl: "kernel.msgmax" not allowlisted`
	gaveUp    = "failed: BackoffLimitExceeded: Job has reached the specified backoff limit"
	probing   = waiting(readiness.ReasonPodNotReady, "pod web-*, container app: is running but not ready: its readiness probe does not pass")
	jobExits  = waiting(readiness.ReasonCrashing, "pod web-*, container app: exited with code 4")
	holdsUp   = rolling("pod web-0 has an older revision and is not ready; it holds up the rollout until it is ready or you delete it")
	deleted   = waiting(readiness.ReasonTerminating, "is being deleted")
)

func crashes(how string) readiness.Status {
	return failed(readiness.ReasonCrashing, "pod web-*, container app: "+how)
}

func cannotPull(image, why string) readiness.Status {
	return failed(readiness.ReasonImagePullFailed, `pod web-*, container app: cannot pull image "127.0.0.1:`+image+`": `+why)
}

func passing(s readiness.Status) readiness.Status { return waiting(s.Reason, s.Message) }

func misconfigured(rest string) readiness.Status {
	return failed(readiness.ReasonContainerConfigError, "pod web-*"+rest)
}

func unschedulable(why string) readiness.Status {
	return waiting(readiness.ReasonUnschedulable, "pod web-*: cannot be scheduled: "+why)
}

func refusedFor(why string) readiness.Status {
	return waiting(readiness.ReasonPodsRefused, "cannot create pods: forbidden: "+why)
}

var verdicts = map[string]verdict{
	"evicted":             {cause: failed(readiness.ReasonEvicted, "pod web-*: "+overflows), bouts: true, wait: succeeds},
	"evicted-unready":     {cause: failed(readiness.ReasonEvicted, "pod web-*: "+overflows), wait: fails},
	"evicted-statefulset": {cause: failed(readiness.ReasonEvicted, "pod web-0: "+overflows), bouts: true, wait: succeeds},
	"evicted-daemonset":   {cause: failed(readiness.ReasonEvicted, "pod web-* on node node: "+overflows), bouts: true, wait: succeeds},
	"evicted-then-fixed":  {cause: failed(readiness.ReasonEvicted, "pod web-0: "+overflows), bouts: true, then: recovered, wait: succeeds},
	"rejected-cpu":        {cause: failed(readiness.ReasonPodRejected, "pod web-*: was rejected by its node: Node didn't have enough resource: cpu"), wait: fails},
	"rejected-sysctl":     {cause: failed(readiness.ReasonPodRejected, "pod web-*: "+sysctl), wait: fails},
	"rejected-daemonset":  {cause: failed(readiness.ReasonPodRejected, "pod web-* on node node: "+sysctl), wait: fails},
	"node-gone":           {cause: waiting(readiness.ReasonPodNotReady, "pod web-0: its node node has stopped reporting"), wait: succeeds},

	// Where Wait succeeds, the container has stayed up for longer than MinUptime.
	"liveness":        {cause: crashes("is restarted for failing its liveness probe"), wait: succeeds},
	"liveness-killed": {cause: crashes("is restarted for failing its liveness probe"), wait: succeeds},
	"startup":         {cause: crashes("is restarted for failing its startup probe"), wait: fails},
	"startup-slow": {
		cause: waiting(readiness.ReasonPodNotReady, "pod web-*, container app: is running but not ready: its startup probe has not passed"), then: recovered, wait: succeeds,
	},
	"readiness":       {cause: probing, wait: goesOn},
	"readiness-gate":  {cause: waiting(readiness.ReasonPodNotReady, "pod web-*: readiness gate example.com/lb is not True"), wait: goesOn},
	"poststart":       {cause: crashes("its postStart hook fails"), wait: fails},
	"poststart-hangs": {cause: pending("pod web-*, container app: its postStart hook has not finished"), then: recovered, wait: succeeds},

	"crash":               {cause: crashes("exited with code 1"), wait: fails},
	"crash-unprobed":      {cause: crashes("exited with code 1"), wait: fails},
	"crash-unprobed-late": {cause: crashes("exited with code 1"), wait: succeeds},
	"crash-two-pods":      {cause: crashes("exited with code 3"), wait: fails},
	"crash-statefulset":   {cause: failed(readiness.ReasonCrashing, "pod web-0, container app: exited with code 1"), wait: fails},
	"crash-twice":         {cause: crashes("exited with code 1"), then: recovered, wait: succeeds},
	"crash-once":          {cause: crashes("exited with code 1"), then: recovered, wait: succeeds},
	"crash-twice-each":    {cause: failed(readiness.ReasonCrashing, "pod web-0, container app: exited with code 1"), others: true, then: recovered, wait: succeeds},
	"crash-then-unready":  {cause: crashes("exited with code 1"), then: probing, wait: goesOn},
	"crash-then-fixed":    {cause: crashes("exited with code 1"), then: recovered, wait: succeeds},
	"exit-zero":           {cause: crashes("exited with code 0"), wait: fails},
	"no-command":          {cause: crashes("cannot start: its command is not in the image"), wait: fails},
	"init-crash":          {cause: failed(readiness.ReasonCrashing, "pod web-*, init container setup: exited with code 2"), wait: fails},
	"init-hangs":          {cause: waiting(readiness.ReasonPodNotReady, "pod web-*, init container setup: has not finished"), wait: goesOn},
	"sidecar-crash":       {cause: failed(readiness.ReasonCrashing, "pod web-*, init container proxy: exited with code 2"), wait: fails},

	"pull-404":         {cause: cannotPull("5000/nothing:v1", "it is not found in the registry"), wait: fails},
	"pull-401":         {cause: cannotPull("5000/private:v1", "the registry denies access; check the name and imagePullSecrets"), wait: fails},
	"pull-503-once":    {cause: passing(cannotPull("5000/flaky:v1", "the registry is unavailable")), then: recovered, wait: succeeds},
	"pull-unreachable": {cause: passing(cannotPull("5001/app:v1", "the registry cannot be reached")), wait: goesOn},
	"pull-invalid":     {cause: cannotPull("5000/App:v1", "the name is invalid"), wait: failsAtOnce},
	"pull-late":        {cause: cannotPull("5000/late:v1", "it is not found in the registry"), then: recovered, wait: succeeds},
	"pull-slow":        {cause: pending(`pod web-*, container app: is pulling image "127.0.0.1:5000/slow:v1"`), then: recovered, wait: succeeds},
	"pull-never": {
		cause: failed(readiness.ReasonImagePullFailed, `pod web-*, container app: image "127.0.0.1:5000/app:v9" is not on the node, and the pull policy is Never`), wait: fails,
	},
	"pull-daemonset": {
		cause: failed(readiness.ReasonImagePullFailed, `pod web-* on node node, container app: cannot pull image "127.0.0.1:5000/nothing:v1": it is not found in the registry`), wait: fails,
	},

	"env-secret":        {cause: misconfigured(`, container app: secret "db" not found`), wait: fails},
	"env-key":           {cause: misconfigured(`, container app: couldn't find key password in Secret env-key/db`), wait: fails},
	"env-secret-late":   {cause: misconfigured(`, container app: secret "db" not found`), then: recovered, wait: succeeds},
	"root":              {cause: misconfigured(`, container app: container has runAsNonRoot and image will run as root`), wait: failsAtOnce},
	"mount-secret":      {cause: misconfigured(`: cannot mount volume "data": secret "db" not found`), wait: fails},
	"mount-key":         {cause: misconfigured(`: cannot mount volume "data": references non-existent secret key: password`), wait: fails},
	"mount-secret-late": {cause: misconfigured(`: cannot mount volume "data": secret "db" not found`), then: recovered, wait: succeeds},
	"mount-hostpath":    {cause: misconfigured(`: cannot mount volume "data": hostPath type check failed: /nothing is not a directory`), wait: fails},
	"mount-local":       {cause: misconfigured(`: cannot mount volume "local": path "/nothing" does not exist`), wait: fails},
	"mount-attach":      {cause: pending(`pod web-*: cannot attach volume "disk"; see the pod's events`), wait: goesOn},
	"mount-driver": {
		cause: pending(`pod web-*: cannot mount volume "data": driver name disk.example.com not found in the list of registered CSI drivers; see the pod's events`), wait: goesOn,
	},
	"mount-secret-then-driver": {
		cause: misconfigured(`: cannot mount volume "a": secret "db" not found`), wait: goesOn,
		then: pending(`pod web-*: cannot mount volume "b": driver name disk.example.com not found in the list of registered CSI drivers; see the pod's events`),
	},
	"sandbox-handler": {cause: misconfigured(`: cannot create its sandbox: the node has no runtime handler "absent"`), wait: fails},
	"sandbox-sysctl":  {cause: pending("pod web-*: cannot create its sandbox; see the pod's events"), wait: goesOn},

	"schedule-cpu":      {cause: unschedulable("Insufficient cpu"), wait: goesOn},
	"schedule-selector": {cause: unschedulable("node(s) didn't match Pod's node affinity/selector"), wait: goesOn},
	"schedule-gate":     {cause: unschedulable("it has the scheduling gate example.com/queue"), wait: goesOn},
	"schedule-apart":    {cause: unschedulable("node(s) didn't match pod anti-affinity rules"), wait: goesOn},
	"claim-missing":     {cause: unschedulable(`persistentvolumeclaim "data" not found`), wait: goesOn},
	"claim-unbound":     {cause: unschedulable(`claim "data" is not bound: no volume fits, and it has no StorageClass`), wait: goesOn},
	"claim-class": {
		cause: waiting(readiness.ReasonUnschedulable, `pod web-0: cannot be scheduled: claim "data-web-0" is not bound: StorageClass "fast" does not exist`), wait: goesOn,
	},

	"refused-account": {cause: refusedFor(`error looking up service account refused-account/nobody: serviceaccount "nobody" not found`), wait: goesOn},
	"refused-class-then-quota": {
		cause: refusedFor("no PriorityClass with name urgent was found"), then: refusedFor("exceeded quota: small, requested: pods=1, limited: pods=0"), wait: goesOn,
	},
	"refused-replicaset": {
		cause: waiting(readiness.ReasonPodsRefused, "cannot create its ReplicaSet: forbidden: exceeded quota: small, requested: count/replicasets.apps=1, limited: count/replicasets.apps=0"),
		wait:  goesOn,
	},

	"healthy":                      {cause: recovered, wait: succeeds},
	"healthy-rollout":              {cause: recovered, bouts: true, wait: succeeds},
	"recreate-slow":                {cause: rolling("pod web-*xxxxx is still terminating"), then: recovered, wait: succeeds},
	"statefulset-fixed":            {cause: holdsUp, wait: goesOn},
	"statefulset-slow":             {cause: holdsUp, then: recovered, wait: succeeds},
	"statefulset-ordinals-removed": {cause: refusedFor("exceeded quota: small, requested: pods=1, limited: pods=1"), needsMemory: true, wait: goesOn},
	"statefulset-ondelete":         {cause: ready("1 of 1 pods have an older revision and await deletion"), wait: succeeds},
	"statefulset-recreated":        {cause: recovered, bouts: true, wait: succeeds},
	"statefulset-ordinals":         {cause: refusedFor("exceeded quota: small, requested: pods=1, limited: pods=1"), wait: goesOn},

	"job":           {cause: ready("complete"), wait: succeeds},
	"job-fails":     {cause: jobExits, then: failed(readiness.ReasonJobFailed, gaveUp+"; "+jobExits.Message), wait: fails},
	"job-restarts":  {cause: jobExits, then: failed(readiness.ReasonJobFailed, gaveUp), wait: fails},
	"job-deadline":  {cause: failed(readiness.ReasonJobFailed, "failed: DeadlineExceeded: Job was active longer than specified deadline"), wait: failsAtOnce},
	"job-pull":      {cause: cannotPull("5000/nothing:v1", "it is not found in the registry"), wait: fails},
	"job-ttl":       {cause: ready("complete"), then: deleted, wait: succeeds},
	"job-ttl-fails": {cause: failed(readiness.ReasonJobFailed, gaveUp+"; "+jobExits.Message), then: deleted, wait: failsAtOnce},
}

var (
	workloadName = regexp.MustCompile(`^\w+ [a-z0-9-]+/web: `)
	replicaSet   = regexp.MustCompile(`web-[a-z0-9]{6,}-`)
	randomPart   = regexp.MustCompile(`web-[a-z0-9]{5}\b`)
)

// general leaves out of a message what differs between two recordings of one situation.
func general(s readiness.Status) readiness.Status {
	s.Message = replicaSet.ReplaceAllString(workloadName.ReplaceAllString(s.Message, ""), "web-")
	s.Message = randomPart.ReplaceAllString(s.Message, "web-*xxxxx")
	return s
}

// inEachSituation runs test on the clock of each recording.
func inEachSituation(t *testing.T, test func(*testing.T, replay, verdict)) {
	names, err := realnode.Names()
	must(t, err)
	equal(t, len(verdicts), len(names))
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			recording, err := realnode.Load(name)
			must(t, err)
			want, ok := verdicts[name]
			if !ok {
				t.Fatal("the recording has no verdict")
			}
			synctest.Test(t, func(t *testing.T) { test(t, replay{Recording: recording}, want) })
		})
	}
}

func sameWords(a, b readiness.Status) bool { return a.Reason == b.Reason && a.Message == b.Message }

func TestAnExplainerOnARealNode(t *testing.T) {
	inEachSituation(t, func(t *testing.T, r replay, want verdict) {
		var x readiness.Explainer
		var shown []readiness.Status // one for each stretch of the same words, with the state at its end
		r.reconciles(func(workload client.Object) {
			s, err := x.Explain(t.Context(), r, workload)
			must(t, err)
			if s = general(s); len(shown) > 0 && sameWords(shown[len(shown)-1], s) {
				shown = shown[:len(shown)-1]
			}
			shown = append(shown, s)
		})

		last, stretches := want.cause, 0
		if want.then.Reason != "" {
			last = want.then
		}
		for _, s := range shown {
			switch {
			case sameWords(s, want.cause):
				stretches++
			case want.others && s.Reason == want.cause.Reason:
			case s.State == readiness.Failed && s != last:
				t.Errorf("a wrong cause: %v", s)
			}
		}
		allowed := map[bool]int{false: 1, true: 2}[want.bouts]
		if stretches == 0 || stretches > allowed || shown[len(shown)-1] != last {
			t.Errorf("want %v for one stretch, and %v in the end; got %v", want.cause, last, shown)
		}
	})
}

func TestAnExplainerIsAtMostTenSecondsBehindOnARealNode(t *testing.T) {
	inEachSituation(t, func(t *testing.T, r replay, want verdict) {
		var x readiness.Explainer
		var visible, shown time.Time
		counted := &counting{Reader: r}
		r.requeues(func(workload client.Object) time.Duration {
			if s, _ := readiness.Explain(t.Context(), r, workload); visible.IsZero() && sameWords(general(s), want.cause) {
				visible = time.Now()
			}
			if s, _ := x.Explain(t.Context(), counted, workload); shown.IsZero() && sameWords(general(s), want.cause) {
				shown = time.Now()
			}
			if next := x.NextLook(workload); !next.IsZero() {
				return min(time.Until(next), 5*time.Second)
			}
			return 5 * time.Second
		})
		// After a minute without progress, it backs off.
		if late := shown.Sub(visible); !visible.IsZero() && visible.Sub(r.Start) < time.Minute && late > 10*time.Second {
			t.Errorf("the cause shows %v late", late)
		}
		if strings.HasPrefix(path.Base(t.Name()), "healthy") {
			equal(t, 0, counted.lists)
		}
	})
}

func TestExplainOnARealNode(t *testing.T) {
	inEachSituation(t, func(t *testing.T, r replay, want verdict) {
		withoutEvents := r
		withoutEvents.forbidden = "Event"
		found := false
		r.reconciles(func(workload client.Object) {
			s, err := readiness.Explain(t.Context(), r, workload)
			must(t, err)
			found = found || sameWords(general(s), want.cause)
			less, err := readiness.Explain(t.Context(), withoutEvents, workload)
			must(t, err)
			equal(t, s.Ready(), less.Ready())
			if strings.Contains(s.Message+less.Message, "hunter2") {
				t.Errorf("a container's output is in %q or %q", s.Message, less.Message)
			}
		})
		if !found && !want.needsMemory {
			t.Errorf("it never said %v", want.cause)
		}
	})
}

func TestWaitOnARealNode(t *testing.T) {
	for mode, reader := range map[string]func(replay) client.Reader{
		"watching": func(r replay) client.Reader { return r },
		"polling":  func(r replay) client.Reader { return pollOnly{r} },
	} {
		t.Run(mode, func(t *testing.T) {
			inEachSituation(t, func(t *testing.T, r replay, want verdict) {
				write := r.lastWrite()
				r.advanceTo(write.At)
				start := time.Now()
				ctx, cancel := context.WithDeadline(t.Context(), r.Start.Add(r.Length))
				defer cancel()
				err := readiness.Wait(ctx, reader(r), write.Object)

				got := succeeds
				switch {
				case errors.Is(err, context.DeadlineExceeded):
					got = goesOn
				case err != nil && time.Since(start) < 45*time.Second && want.wait == failsAtOnce:
					got = failsAtOnce
				case err != nil:
					got = fails
				}
				equal(t, want.wait, got)
				var notReady *readiness.NotReadyError
				if errors.As(err, &notReady) {
					// A Job that has expired has taken its pods along.
					said := general(notReady.Status).Message
					if !slices.Contains([]string{want.cause.Message, want.then.Message, gaveUp}, said) {
						t.Errorf("it says %q", said)
					}
				}
			})
		})
	}
}

// The wait starts only after the Job and its pods have gone.
func TestWaitForAJobThatHasExpiredOnARealNode(t *testing.T) {
	const unknown = "was deleted, and its outcome is unknown; raise ttlSecondsAfterFinished, or allow watching Jobs or listing Events"
	for _, tc := range []struct {
		name, situation, forbidden string
		want                       readiness.Status
	}{
		{"its versions show success", "job-ttl", "Event", readiness.Status{}},
		{"its events show success", "job-ttl", "Job", readiness.Status{}},
		{"its versions show failure", "job-ttl-fails", "Event", failed(readiness.ReasonJobFailed, gaveUp)},
		{"its events show failure", "job-ttl-fails", "Job", failed(readiness.ReasonJobFailed, gaveUp)},
		{"nothing shows it", "job-ttl", "Job Event", failed(readiness.ReasonNotFound, unknown)},
	} {
		t.Run(tc.name, func(t *testing.T) {
			recording, err := realnode.Load(tc.situation)
			must(t, err)
			synctest.Test(t, func(t *testing.T) {
				r := replay{Recording: recording, forbidden: tc.forbidden}
				r.advanceTo(r.Length)
				_, err := timed(t, readiness.Waiter{}, r, r.lastWrite().Object)
				notReady := &readiness.NotReadyError{}
				equal(t, err != nil, errors.As(err, &notReady))
				equal(t, tc.want, general(notReady.Status))
			})
		})
	}
}
