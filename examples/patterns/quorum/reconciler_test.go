package quorum

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/examples/patterns/internal/patterntest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

var must = cluster.Must

// database stands in for the members. It keeps a history of what is done to them.
type database struct {
	mu               sync.Mutex
	leader, leaving  string
	lags, drainsLong bool
	history          []string
}

func (d *database) locked(do func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	do()
}

func (d *database) Leader(context.Context, *Store) (leader string, err error) {
	d.locked(func() {
		if leader = d.leader; d.lags || d.leaving != "" {
			err = readiness.Waiting("Unhealthy", "a member is not in sync").Err()
		}
	})
	return leader, err
}

func (d *database) StepDown(_ context.Context, _ *Store, leader string) error {
	d.locked(func() {
		d.leader = map[bool]string{true: "db-1", false: "db-0"}[leader == "db-0"]
		d.history = append(d.history, leader+" steps down")
	})
	return nil
}

func (d *database) Decommission(_ context.Context, _ *Store, member string) (err error) {
	d.locked(func() {
		if d.drainsLong {
			d.leaving, err = member, readiness.Waiting("Decommissioning", member+" hands its data over").Err()
			return
		}
		d.leaving, d.history = "", append(d.history, member+" leaves")
	})
	return err
}

func (d *database) Recommission(_ context.Context, _ *Store, member string) error {
	d.locked(func() { d.leaving, d.history = "", append(d.history, member+" stays") })
	return nil
}

// take returns the history since the last call, without repeats.
func (d *database) take() (history string) {
	d.locked(func() { history, d.history = strings.Join(slices.Compact(d.history), ", "), nil })
	return history
}

// watch adds evictions to the history, until the test ends.
func (d *database) watch(t testing.TB) {
	before := kinds.EnsurerOptions
	t.Cleanup(func() { kinds.EnsurerOptions = before })
	kinds.EnsurerOptions = append(slices.Clone(before), ensure.WithHook(func(_ context.Context, change ensure.Change) {
		if change.Kind.Kind == "Pod" {
			d.locked(func() { d.history = append(d.history, change.Key.Name+" restarts") })
		}
	}))
}

type fixture struct {
	*testing.T
	c     client.Client
	store *Store
	db    *database
}

func newStore(namespace string) (*Store, *corev1.Secret) {
	return &Store{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "db"}, Spec: Spec{Image: "db:1", Replicas: 3, TLSSecret: "tls"}},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "tls"}, Data: map[string][]byte{"tls.crt": []byte("first")}}
}

// images gives the pods' tags, by ordinal.
func (f fixture) images() string {
	var pods corev1.PodList
	must(f, f.c.List(f.Context(), &pods, client.InNamespace(f.store.Namespace)))
	var tags []string
	for _, pod := range pods.Items {
		tags = append(tags, strings.TrimPrefix(pod.Spec.Containers[0].Image, "db:"))
	}
	return strings.Join(tags, " ")
}

type step func(fixture)

func upgradeTo(image string) step {
	return func(f fixture) { patterntest.Edit(f, f.c, f.store, func() { f.store.Spec.Image = image }) }
}

func scaleTo(replicas int32) step {
	return func(f fixture) { patterntest.Edit(f, f.c, f.store, func() { f.store.Spec.Replicas = replicas }) }
}

func rotate(f fixture) {
	_, secret := newStore(f.store.Namespace)
	patterntest.Edit(f, f.c, secret, func() { secret.Data["tls.crt"] = fmt.Append(secret.Data["tls.crt"], " and next") })
}

func lag(does bool) step { return func(f fixture) { f.db.locked(func() { f.db.lags = does }) } }
func drainLong(does bool) step {
	return func(f fixture) { f.db.locked(func() { f.db.drainsLong = does }) }
}

func TestReconcile(t *testing.T) {
	const leaderLast = "db-2 restarts, db-0 restarts, db-1 steps down, db-1 restarts"
	upgrade := upgradeTo("db:2")
	for name, tc := range map[string]struct {
		steps                  []step
		ready, images, history string
	}{
		"installed":                         {nil, "Ready", "1 1 1", ""},
		"an upgrade takes the leader last":  {[]step{upgrade}, "Ready", "2 2 2", leaderLast},
		"so does a rotated certificate":     {[]step{rotate}, "Ready", "1 1 1", leaderLast},
		"a member that lags holds it back":  {[]step{lag(true), upgrade}, "Unhealthy", "1 1 1", ""},
		"until it has caught up":            {[]step{lag(true), upgrade, lag(false)}, "Ready", "2 2 2", leaderLast},
		"a scale-up restarts nothing":       {[]step{scaleTo(5)}, "Ready", "1 1 1 1 1", ""},
		"a scale-down goes one by one":      {[]step{scaleTo(5), scaleTo(3)}, "Ready", "1 1 1", "db-4 leaves, db-3 leaves"},
		"a pod stays while its member does": {[]step{drainLong(true), scaleTo(2)}, "Decommissioning: db-2", "1 1 1", ""},
		"and no other restarts meanwhile":   {[]step{drainLong(true), scaleTo(2), upgrade}, "Unhealthy", "1 1 1", ""},
		"but afterwards": {
			[]step{drainLong(true), scaleTo(2), upgrade, drainLong(false)}, "Ready", "2 2", "db-2 leaves, db-0 restarts, db-1 steps down, db-1 restarts",
		},
		"a scale-down is taken back": {[]step{drainLong(true), scaleTo(2), scaleTo(3)}, "Ready", "1 1 1", "db-2 stays"},
	} {
		t.Run(name, func(t *testing.T) {
			store, secret := newStore("shop")
			c := ensuretest.NewClient(t, patterntest.Scheme(t, AddToScheme), store, secret)
			f := fixture{t, c, store, &database{leader: "db-1"}}
			f.db.watch(t)
			run := patterntest.Reconcile(reconcile.AsReconciler(c, &reconciler{patterntest.Kit(t, c, kinds), f.db}), store)
			settle := func() {
				for range 6 { // one for the change, one for each member, and one to spare
					must(t, run())
					ensuretest.StartPods(t, c, members(store))
				}
			}
			settle()
			for _, step := range tc.steps {
				step(f)
				settle()
			}
			patterntest.Expect(t, c, store, tc.ready)
			if images, history := f.images(), f.db.take(); images != tc.images || history != tc.history {
				t.Errorf("the pods run %q after %q, want %q after %q", images, history, tc.images, tc.history)
			}
			c.AssertSettled(t, run)
		})
	}
}
