package ensure_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	admissionreviewv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/internal/test/storage"
	"github.com/workloadkit/workloadkit/readiness"
)

const (
	stepsPerOrdeal       = 12
	transitionsPerOrdeal = 100 // a step takes as long as several transitions of the other tests
)

// TestNothingIsLostByADatabaseOperator holds a whole set against the five rules of docs/deletions.md. It draws on slow
// controllers, changes between any two requests, two processes that overlap or die, owners that are restored or
// created again, and reconciles that return early. The seed fixes the steps, but not when the controllers act.
func TestNothingIsLostByADatabaseOperator(t *testing.T) {
	t.Parallel()
	for n := range max(*transitions/transitionsPerOrdeal, 1) {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			o := &ordeal{world: newWorld(t), random: rand.New(rand.NewPCG(*seed, uint64(n))), start: time.Now()}
			defer func() {
				for _, p := range o.processes {
					p.kill()
				}
				if t.Failed() {
					t.Logf("-run '%s$' -seed %d -transitions %d\n%s", t.Name(), *seed, *transitions, strings.Join(o.log, "\n"))
				}
			}()
			o.setUp(n)
			for range stepsPerOrdeal {
				o.step()
			}
			o.comeToRest()
			o.end()
		})
	}
}

// An ordeal is one history of a database, in a namespace of its own.
type ordeal struct {
	*world
	ledger
	random *rand.Rand
	start  time.Time
	log    []string

	db           *fixture.Shop // the owner, as it is to be created if it is gone
	specs        []dbSpec      // all that it has had
	processes    []*process    // the first is the leader
	rolls        bool
	waitsForJob  bool // a reconcile returns nil while the Job is not ready
	earlyReturns []earlyReturn
	reconciles   atomic.Int64
	isCollected  bool // the garbage collector knows the owner's kind
}

func (o *ordeal) note(format string, args ...any) {
	o.log = append(o.log, fmt.Sprintf("%6.2f ", time.Since(o.start).Seconds())+fmt.Sprintf(format, args...))
}

func (o *ordeal) oneIn(n int) bool { return o.random.IntN(n) == 0 }

func oneOf[T any](o *ordeal, choices ...T) T { return choices[o.random.IntN(len(choices))] }

func (o *ordeal) spec() dbSpec { return o.specs[len(o.specs)-1] }

// setUp gives any four ordeals in a row the four retention policies to start with.
func (o *ordeal) setUp(n int) {
	must(o.t, storage.Install(o.ctx, o.admin))
	o.openLedger()
	o.rolls, o.waitsForJob = o.oneIn(3), o.oneIn(2)
	o.specs = []dbSpec{{replicas: 2, whenDeleted: n%2 == 0, whenScaled: n%4 >= 2, jobTag: "ok", proxyTag: "ok"}}
	o.note("Roll: %t; waits for the Job: %t; spec 0: %+v", o.rolls, o.waitsForJob, o.spec())
	o.db = &fixture.Shop{ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: "db"}}
	o.processes = []*process{o.newProcess("A"), o.newProcess("B")}
	o.comeToRest()
	o.slowControllersDown()
}

// slowControllersDown delays their writes in this namespace, as a rate limit or a busy cluster does.
func (o *ordeal) slowControllersDown() {
	const delay = 300 * time.Millisecond
	creation, collection := o.oneIn(3), o.oneIn(3)
	o.note("slow to create pods: %t, to end a StatefulSet's deletion: %t", creation, collection)
	o.webhookOn(admissionreviewv1.Update, volumeClaim(), o.holdAdoption)
	if creation {
		o.webhookOn(admissionreviewv1.Create, barePod(), func(client.Object) error {
			<-time.After(delay)
			return nil
		})
	}
	if collection {
		o.webhookOn(admissionreviewv1.Update, statefulSet(), func(set client.Object) error {
			if set.GetDeletionTimestamp() != nil {
				<-time.After(delay)
			}
			return nil
		})
	}
}

// holdAdoption lets a StatefulSet's reference reach a claim at the worst moment: when
// that StatefulSet has gone, if the next few reconciles delete it.
func (o *ordeal) holdAdoption(claim client.Object) error {
	adopter, stored := metav1.GetControllerOf(claim), &corev1.PersistentVolumeClaim{}
	_ = o.cache.Get(o.ctx, client.ObjectKeyFromObject(claim), stored) // one that is too new for the cache has no controller
	if adopter == nil || adopter.Kind != "StatefulSet" || metav1.GetControllerOf(stored) != nil {
		return nil
	}
	until := o.reconciles.Load() + 5
	_ = wait.PollUntilContextTimeout(o.ctx, 20*time.Millisecond, 5*time.Second, true, func(ctx context.Context) (bool, error) {
		set := &appsv1.StatefulSet{}
		err := o.cache.Get(ctx, client.ObjectKey{Namespace: o.Namespace, Name: adopter.Name}, set)
		return set.UID != adopter.UID || set.DeletionTimestamp == nil && o.reconciles.Load() >= until, err
	})
	return nil
}

// step makes a change, and lets the operator work on it up to some request.
func (o *ordeal) step() {
	switch o.random.IntN(12) {
	case 0:
		o.deleteOwner(oneOf(o, metav1.DeletePropagationBackground, metav1.DeletePropagationOrphan), true)
	case 1:
		o.deleteOwner(oneOf(o, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground), false)
	case 2:
		o.note("someone deletes the Job")
		o.noteRemovalOfJob()
		must(o.t, client.IgnoreNotFound(o.admin.Delete(o.ctx, o.here(job()), client.PropagationPolicy(metav1.DeletePropagationBackground))))
	case 3, 4, 5: // a replacement, and another while the controller is at its first sync
		o.askForReplacement()
		o.work(o.processes[:1], o.afterCreateOfMembers())
		o.askForReplacement()
	default:
		o.ask(o.drawSpec())
	}
	if o.oneIn(3) {
		calls := o.random.IntN(7)
		o.earlyReturns = append(o.earlyReturns, oneOf(o,
			earlyReturn{0, nil}, // later, that would say that the rest is unwanted
			earlyReturn{calls, errors.New("an error")},
			earlyReturn{calls, readiness.Waiting("Early", "a wait").Err()},
		))
	}

	working := o.processes[:1]
	if o.oneIn(4) {
		o.note("both processes work")
		working = o.processes
	}
	o.work(working, o.drawCut())
	o.checkData()

	switch leader := o.processes[0]; o.random.IntN(8) {
	case 0, 1:
		o.note("%s stalls, and the other takes over", leader.name)
		o.processes[0], o.processes[1] = o.processes[1], leader
	case 2:
		o.note("%s dies", leader.name)
		leader.kill()
		o.processes[0] = o.newProcess(leader.name)
	case 3:
		o.comeToRest()
	}
}

func (o *ordeal) drawSpec() dbSpec {
	s := o.spec()
	s.hibernates = o.oneIn(10)
	*oneOf(o, &s.size, &s.serviceName, &s.config, &s.secretType)++
	for range 1 + o.random.IntN(3) {
		switch o.random.IntN(8) {
		case 0:
			s.config++
		case 1, 2:
			s.schema, s.jobTag = s.schema+1, oneOf(o, "ok", "ok", "slow", "typo")
		case 3:
			s.proxy, s.proxyTag = s.proxy+1, oneOf(o, "ok", "slow", "typo")
		case 4:
			s.role++
		case 5:
			s.replicas = oneOf(o, 1, 2, 3)
		case 6:
			s.whenDeleted, s.whenScaled = !o.oneIn(3), o.oneIn(2)
		case 7:
			s.secretType++
		}
	}
	return s
}

// corrected returns the spec without what keeps the database from getting ready.
func (s dbSpec) corrected() dbSpec {
	s.hibernates = false
	if s.jobTag == "typo" {
		s.jobTag = "ok"
	}
	if s.proxyTag == "typo" {
		s.proxy, s.proxyTag = s.proxy+1, "ok"
	}
	return s
}

func (o *ordeal) askForReplacement() {
	s := o.spec().corrected()
	*oneOf(o, &s.size, &s.serviceName, &s.serviceName)++
	s.whenDeleted = s.whenDeleted || o.oneIn(2) // under which most can go wrong
	o.ask(s)
}

// ask gives the owner a new spec.
func (o *ordeal) ask(spec dbSpec) {
	o.note("spec %d: %+v", len(o.specs), spec)
	o.specs = append(o.specs, spec)
	if live := o.live(o.db); live != nil && live.GetDeletionTimestamp() == nil {
		patch := fmt.Appendf(nil, `{"spec":{"image":"%d"}}`, len(o.specs)-1)
		must(o.t, o.admin.Patch(o.ctx, live, client.RawPatch(types.MergePatchType, patch)))
		o.sync(o.db)
	}
}

// deleteOwner leaves it to tend to create the next. One that is restored has the annotations of this moment, and no status.
func (o *ordeal) deleteOwner(propagation metav1.DeletionPropagation, isRestored bool) {
	o.awaitGarbageCollector()
	live := o.live(o.db)
	if live == nil || live.GetDeletionTimestamp() != nil {
		return
	}
	o.note("the owner is deleted (%s); it will be restored: %t", propagation, isRestored)
	o.noteRemovalOfJob()
	o.ownerWent = o.ownerWent || propagation != metav1.DeletePropagationOrphan
	o.db.Annotations = live.GetAnnotations()
	if !isRestored {
		spec := o.spec()
		spec.lineage++
		o.db.Annotations, o.specs = nil, append(o.specs, spec)
	}
	must(o.t, o.admin.Delete(o.ctx, live, client.PropagationPolicy(propagation)))
}

// awaitGarbageCollector returns once that knows the owner's kind. It looks for new kinds twice a minute.
func (o *ordeal) awaitGarbageCollector() {
	if !o.isCollected {
		probe := o.here(&fixture.Shop{ObjectMeta: metav1.ObjectMeta{Name: "probe"}})
		must(o.t, o.admin.Create(o.ctx, probe))
		must(o.t, o.admin.Delete(o.ctx, probe, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
		o.awaitGone(probe)
		o.isCollected = true
	}
}

// tend plays the storage driver, and the user who brings the owner back.
func (o *ordeal) tend() {
	// What fails is tried again in the next round.
	_ = storage.Provision(o.ctx, o.client, o.Namespace)
	_ = storage.Expand(o.ctx, o.client, o.Namespace)
	if o.cache.Get(o.ctx, client.ObjectKeyFromObject(o.db), &fixture.Shop{}) != nil && o.live(o.db) == nil {
		o.note("the owner is created, with %v", o.db.Annotations)
		o.db.Spec.Image = fmt.Sprint(len(o.specs) - 1)
		must(o.t, o.admin.Create(o.ctx, with(o.db)))
	}
}

// A cut says whether a step ends before a request.
type cut func(*http.Request) bool

func (o *ordeal) drawCut() cut {
	nth := func(limit int, counts cut) cut {
		left := 1 + o.random.IntN(limit)
		return func(r *http.Request) bool {
			if counts(r) {
				left--
			}
			return left <= 0
		}
	}
	return oneOf(o,
		nth(40, func(*http.Request) bool { return true }),
		nth(16, isWrite),
		nth(4, func(r *http.Request) bool {
			return isWrite(r) && r.Method != http.MethodPatch && r.Method != http.MethodPut
		}),
		nth(4, o.afterCreateOfMembers()),
		func(*http.Request) bool { return false },
	)
}

func (o *ordeal) afterCreateOfMembers() cut {
	before := o.membersCreated
	return func(*http.Request) bool { return o.membersCreated > before }
}

// work lets the processes send a request each in turn: up to the cut, or until all is ready or nothing moves.
func (o *ordeal) work(processes []*process, isCut cut) {
	const pause, patience, limit = 40 * time.Millisecond, 30, 150
	for idle, reconciles := 0, 0; idle < patience && reconciles < limit; {
		for _, p := range processes {
			switch goesOn := p.advance(); {
			case goesOn && isCut(p.pending):
				o.note("%s is about to %s", p.name, o.describe(p.pending))
				return
			case goesOn && isWrite(p.pending):
				idle = 0
			case !goesOn && p.isSilent():
				return
			case !goesOn:
				idle, reconciles = idle+1, reconciles+1
				o.tend()
				<-time.After(pause)
			}
		}
	}
}

// isSilent reports whether the last reconcile was for the latest spec, found all ready, and sent nothing.
func (p *process) isSilent() bool {
	return p.err == nil && p.verdict.Ready() && len(p.sent) == 0 && p.began.spec == p.spec()
}

// comeToRest corrects the user's mistakes. Both processes must then converge, and fall silent.
func (o *ordeal) comeToRest() {
	o.note("all comes to rest")
	if spec := o.spec().corrected(); spec != o.spec() {
		o.ask(spec)
	}
	o.earlyReturns = nil
	cluster.Eventually(o.t, func() (err error) {
		o.tend()
		o.checkData()
		for _, p := range o.processes {
			p.finish()
			if p.verdict.Reason == ensure.ReasonOutcomeUnknown {
				o.declareDone()
			}
			if p.verdict.Reason == readiness.ReasonTerminating {
				o.releaseClaims()
			}
			if !p.isSilent() {
				err = errors.Join(err, p.err, fmt.Errorf("%s says %q, and has sent %v", p.name, p.verdict.Message, p.sent))
			}
		}
		if err != nil {
			return err
		}
		return o.differenceFromSpec()
	})
	o.checkData()
	o.checkRuns()
	o.firstSpec, o.ownerWent = len(o.specs)-1, false
}

// declareDone is the user's answer to a Job that has gone before its outcome was seen.
func (o *ordeal) declareDone() {
	db, exists := o.live(o.db).(*fixture.Shop)
	if key := o.spec().key(); exists && db.Status.URL != key {
		o.note("the user declares %s done", key)
		if !o.removed.Has(key) {
			o.t.Fatalf("the outcome of %s is unknown, although nobody has removed its Job", key)
		}
		o.declared.Insert(key)
		must(o.t, o.admin.Status().Patch(o.ctx, db, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"url":%q}}`, key))))
	}
}

// releaseClaims is the user's answer to a claim that is to go by its policy, and that a pod holds.
func (o *ordeal) releaseClaims() {
	for _, claim := range listIn(o, o.admin, &corev1.PersistentVolumeClaimList{}).Items {
		if holder := o.live(barePod(named(strings.TrimPrefix(claim.Name, "data-")))); claim.DeletionTimestamp != nil && holder != nil {
			o.note("the user deletes pod %s", holder.GetName())
			must(o.t, client.IgnoreNotFound(o.admin.Delete(o.ctx, holder)))
		}
	}
}

// end deletes the owner for good. The cluster-scoped child must go with it, and the password stay.
func (o *ordeal) end() {
	o.deleteOwner(metav1.DeletePropagationBackground, true)
	cluster.Eventually(o.t, func() error {
		leader := o.processes[0]
		leader.finish()
		if o.live(o.db) != nil {
			return fmt.Errorf("the owner is still there: %s", leader.verdict.Message)
		}
		return nil
	})
	equal(o.t, "ClusterRoles", nil, o.roles())
	o.checkData()
	if o.live(&corev1.Secret{ObjectMeta: web}) == nil {
		o.t.Error("the Secret has gone with its owner")
	}
}

func (o *ordeal) liveJob() *batchv1.Job {
	live, _ := o.live(job()).(*batchv1.Job)
	return live
}
