package comparison

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

var update = flag.Bool("update", false, "rewrite the table in docs/comparison.md")

func TestMain(m *testing.M) { cluster.Main(m) }

const (
	page  = "../../../../docs/comparison.md"
	right = "right"
)

func TestTheTableIsWhatHappens(t *testing.T) {
	env := cluster.New(t)
	config, requests := env.Counted()
	r := &rig{t: t, Env: env, requests: requests, cached: env.Cached(t, config, cache.Options{}), direct: env.Direct(t, config, nil),
		owner: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "owner"}}}
	cluster.Must(t, env.Client.Create(t.Context(), r.owner))

	all := []ways.Way{ways.Ours, ways.AssignSpec, ways.TwoFields, ways.Apply, ways.Flux, ways.FluxCleanup}
	rows := [][]string{{"Situation"}, {"---"}}
	for _, s := range situations {
		rows = append(rows, []string{s.name})
	}
	rows = append(rows, []string{fmt.Sprintf("**Right, of %d**", len(situations))})
	for i, way := range all {
		column, score := []string{way.Name, "---"}, 0
		for j, s := range situations {
			verdict := r.play(fmt.Sprintf("web-%d-%d", i, j), way, s)
			if column = append(column, verdict); verdict == right {
				score++
			}
		}
		for j, cell := range append(column, fmt.Sprintf("**%d**", score)) {
			rows[j] = append(rows[j], cell)
		}
	}
	var table strings.Builder
	for _, row := range rows {
		table.WriteString("| " + strings.Join(row, " | ") + " |\n")
	}

	text, err := os.ReadFile(page)
	cluster.Must(t, err)
	before, rest, _ := strings.Cut(string(text), "| Situation |")
	published, after, _ := strings.Cut("| Situation |"+rest, "\n\n")
	if *update {
		cluster.Must(t, os.WriteFile(page, []byte(before+table.String()+"\n"+after), 0o644))
	} else if diff := cmp.Diff(published+"\n", table.String()); diff != "" {
		t.Errorf("%s is out of date; run this test with -update (-page +measured):\n%s", page, diff)
	}
}

type rig struct {
	*cluster.Env
	t              *testing.T
	cached, direct client.Client
	requests       *cluster.Requests
	owner          *corev1.ConfigMap
}

func (r *rig) play(name string, way ways.Way, s situation) string {
	ctx := r.t.Context()
	build := func(changes ...change) *appsv1.Deployment {
		d := ways.Deployment(1, 3)
		d.Namespace, d.Name = r.Namespace, name
		for _, change := range changes {
			if change != nil {
				change(d)
			}
		}
		return d
	}
	// Each reconcile is a new process, and may try again after a conflict as a controller would.
	reconcile := func(desired *appsv1.Deployment) (err error) {
		for range 10 {
			call, prepareErr := way.Start(r.cached, r.direct, r.owner)(desired)
			cluster.Must(r.t, prepareErr)
			if err = call(ctx); !apierrors.IsConflict(err) {
				break
			}
			r.settle(name)
		}
		return err
	}

	if s.legacy {
		old := build(s.from)
		old.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(r.owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
		cluster.Must(r.t, r.Client.Create(ctx, old, client.FieldOwner("old-operator")))
		r.settle(name)
	}
	if !s.legacy || s.adopted {
		cluster.Must(r.t, reconcile(build(s.from)))
	}
	if live := r.settle(name); s.edit != nil {
		s.edit(live)
		live.ResourceVersion = ""
		cluster.Must(r.t, r.Client.Update(ctx, live, client.FieldOwner(s.by)))
		r.settle(name)
	}

	r.requests.Take()
	err := reconcile(build(s.to))
	sent := len(r.requests.Take())
	expected := build(s.to, s.stays)
	expected.Name = "fresh"
	cluster.Must(r.t, r.Client.Create(ctx, expected, client.DryRunAll))
	switch differs := !equality.Semantic.DeepEqual(expected.Spec, r.settle(name).Spec); {
	case err != nil:
		return "stuck"
	case differs && s.stays != nil:
		return "lost"
	case differs:
		return "stale"
	case s.silent && sent > 0:
		return fmt.Sprintf("%d sent", sent)
	}
	return right
}

// settle returns the Deployment once its controller is done with it and the cache has caught up.
func (r *rig) settle(name string) *appsv1.Deployment {
	key, live, cached := client.ObjectKey{Namespace: r.Namespace, Name: name}, &appsv1.Deployment{}, &appsv1.Deployment{}
	cluster.Eventually(r.t, func() error {
		*live = appsv1.Deployment{}
		cluster.Must(r.t, r.Client.Get(r.t.Context(), key, live))
		if err := r.cached.Get(r.t.Context(), key, cached); err != nil {
			return err
		}
		if live.Status.ObservedGeneration != live.Generation || cached.ResourceVersion != live.ResourceVersion {
			return fmt.Errorf("%s has not settled", name)
		}
		return nil
	})
	return live
}
