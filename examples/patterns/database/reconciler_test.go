package database

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/examples/patterns/internal/patterntest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

var must = cluster.Must

func newDatabase(namespace string) *Database {
	return &Database{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "db"},
		Spec:       Spec{Image: "db:1", Replicas: 2, Storage: resource.MustParse("1Gi")},
	}
}

// describe gives the members' image, the claims' sizes and the number of pods.
func describe(t testing.TB, c client.Reader, db *Database) string {
	set := &appsv1.StatefulSet{ObjectMeta: childMeta(db)}
	patterntest.Refresh(t, c, set)
	var claims corev1.PersistentVolumeClaimList
	must(t, c.List(t.Context(), &claims, client.InNamespace(db.Namespace)))
	text := set.Spec.Template.Spec.Containers[0].Image
	for _, claim := range claims.Items {
		text += " " + claim.Spec.Resources.Requests.Storage().String()
	}
	return fmt.Sprint(text, ", ", len(memberPods(t, c, db)), " pods")
}

func memberPods(t testing.TB, c client.Reader, db *Database) (uids []string) {
	var pods corev1.PodList
	must(t, c.List(t.Context(), &pods, client.InNamespace(db.Namespace), client.MatchingLabels(memberLabels(db))))
	for _, pod := range pods.Items {
		uids = append(uids, string(pod.UID))
	}
	return uids
}

type fixture struct {
	*testing.T
	c   *ensuretest.Client
	db  *Database
	run func() error
}

// A step is followed by a reconcile.
type step func(fixture)

func rollOut(f fixture) {
	ensuretest.BindClaims(f, f.c, members(f.db, ""))
	ensuretest.MarkRolledOut(f, f.c, members(f.db, ""))
}

func migrate(f fixture)       { ensuretest.MarkRolledOut(f, f.c, migration(f.db)) }
func failMigration(f fixture) { ensuretest.MarkFailed(f, f.c, migration(f.db)) }
func getStuck(f fixture)      { ensuretest.MarkStuck(f, f.c, members(f.db, "")) }
func wait(fixture)            {}

func upgradeTo(image string) step {
	return func(f fixture) { patterntest.Edit(f, f.c, f.db, func() { f.db.Spec.Image = image }) }
}

func grow(f fixture) {
	patterntest.Edit(f, f.c, f.db, func() { f.db.Spec.Storage = resource.MustParse("2Gi") })
}

func rotate(f fixture) {
	secret := &corev1.Secret{ObjectMeta: childMeta(f.db)}
	patterntest.Edit(f, f.c, secret, func() { delete(secret.Data, "password") })
}

func TestReconcile(t *testing.T) {
	installed := func(more ...step) []step { return append([]step{rollOut, migrate, wait}, more...) }
	const old, upgraded, grown = "db:1 1Gi 1Gi, 0 pods", "db:2 1Gi 1Gi, 0 pods", "db:1 2Gi 2Gi, 0 pods"
	for name, tc := range map[string]struct {
		steps           []step
		ready, children string
	}{
		"the first migration waits for a member": {nil, "NotObserved: StatefulSet shop/db", "db:1, 0 pods"},
		"and then runs":                          {[]step{rollOut}, "JobRunning", old},
		"installed":                              {installed(), "Ready", old},
		"an upgrade waits for its migration":     {installed(upgradeTo("db:2")), "JobRunning", old},
		"a failed migration holds it back":       {installed(upgradeTo("db:2"), failMigration), "JobFailed", old},
		"until the upgrade is taken back":        {installed(upgradeTo("db:2"), failMigration, upgradeTo("db:1")), "Ready", old},
		"a migration lets it roll out":           {installed(upgradeTo("db:2"), migrate, wait), "NotObserved", upgraded},
		"upgraded":                               {installed(upgradeTo("db:2"), migrate, wait, rollOut), "Ready", upgraded},
		"volumes are growing":                    {installed(grow), "Resizing: StatefulSet shop/db: claim data-db-0 has 1Gi of 2Gi", grown},
		"volumes have grown":                     {installed(grow, rollOut), "Ready", grown},
		"a deleted password rolls the members":   {installed(rotate), "NotObserved", old},
		"a stuck pod is removed":                 {installed(getStuck), "RollingOut", old},
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase("shop")
			c := ensuretest.NewClient(t, patterntest.Scheme(t, AddToScheme), db)
			f := fixture{t, c, db, patterntest.Reconcile(newReconciler(t, c), db)}
			must(t, f.run())
			for _, step := range tc.steps {
				step(f)
				must(t, f.run())
			}
			patterntest.Expect(t, c, db, tc.ready)
			if got := describe(t, c, db); got != tc.children {
				t.Errorf("children are %q, want %q", got, tc.children)
			}
			c.AssertSettled(t, f.run)
		})
	}
}

func newReconciler(t *testing.T, c client.Client) reconcile.Reconciler {
	return reconcile.AsReconciler(c, &reconciler{patterntest.Kit(t, c, kinds)})
}
