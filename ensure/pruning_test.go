package ensure_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

// reconcileWith ensures objs and a ConfigMap, and prunes the kinds of workloads and of what they use.
func (w *world) reconcileWith(objs ...client.Object) (readiness.Status, reconcile.Result) {
	w.t.Helper()
	set := w.set(ensure.Prune(&corev1.ConfigMapList{}, &corev1.SecretList{}, &appsv1.DeploymentList{}, &appsv1.StatefulSetList{}, &batchv1.JobList{},
		&corev1.PersistentVolumeClaimList{}, &autoscalingv2.HorizontalPodAutoscalerList{}, &policyv1.PodDisruptionBudgetList{}))
	for _, obj := range append(objs, configMap(named("always"))) {
		_, err := set.Object(w.ctx, w.here(obj))
		must(w.t, err)
		w.sync(obj)
	}
	status, result, err := set.Finish(w.ctx, nil)
	must(w.t, err)
	return status, result
}

func (w *world) untilReadyWith(objs ...client.Object) {
	w.t.Helper()
	cluster.Eventually(w.t, func() error {
		status, _ := w.reconcileWith(objs...)
		return status.Err()
	})
}

func (w *world) stays(objs ...client.Object) {
	w.t.Helper()
	for _, obj := range objs {
		if live := w.live(obj); live == nil || live.GetDeletionTimestamp() != nil {
			w.t.Errorf("%T %s has been deleted", obj, obj.GetName())
		}
	}
}

func (w *world) untilPrunedWith(gone client.Object, objs ...client.Object) {
	w.t.Helper()
	cluster.Eventually(w.t, func() error {
		if w.reconcileWith(objs...); w.live(gone) != nil {
			return errors.New("it still exists")
		}
		return nil
	})
}

func mounting(name string) change {
	return volume(corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}})
}

func TestPruningWaitsUntilTheSetIsReady(t *testing.T) {
	eachInItsWorld(t, map[string]func(*world){
		"a renamed Deployment that cannot start": func(w *world) {
			w.untilReadyWith(deployment())
			renamed := deployment(named("new"), otherSelector, image("web:unready"))
			status, _ := w.reconcileWith(renamed)
			w.stays(deployment())
			if want := "not pruned until all is ready: Deployment " + w.Namespace + "/web"; !strings.HasSuffix(status.Message, want) {
				w.t.Errorf("message = %q, want it to end in %q", status.Message, want)
			}
			w.untilPrunedWith(deployment(), with(renamed, image("web:2")))
		},
		"a return while a Job runs": func(w *world) {
			w.untilReadyWith(deployment())
			w.reconcileWith(job(suspended))
			w.stays(deployment())
		},
		"a set that was given nothing": func(w *world) {
			w.ensure(secret(), ensure.Created)
			status, _, err := w.set(ensure.Prune(&corev1.SecretList{})).Finish(w.ctx, nil)
			must(w.t, err)
			equal(w.t, "ready", false, status.Ready())
			w.stays(secret())
		},
		"an autoscaler and a budget go at once": func(w *world) {
			scaler := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: web, Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
				MaxReplicas: 3, ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
			}}
			budget, unready := &policyv1.PodDisruptionBudget{ObjectMeta: web}, deployment(image("web:unready"))
			w.reconcileWith(unready, scaler, budget)
			w.untilPrunedWith(scaler, unready)
			w.untilPrunedWith(budget, unready)
		},
	})
}

func TestPruningSparesWhatPodsCanComeBackWith(t *testing.T) {
	old, next := configMap(named("old")), configMap(named("next"))
	eachInItsWorld(t, map[string]func(*world){
		"the last pod below a partition has been evicted": func(w *world) {
			partition := on(func(s *appsv1.StatefulSet) {
				s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: ptr.To[int32](1)}
			})
			w.untilReadyWith(old, statefulSet(scaled(2), mounting("old")))
			canary := statefulSet(scaled(2), mounting("next"), partition)
			w.untilReadyWith(next, canary)
			// The set still shows two ready pods, and a finalizer keeps the old one from coming back.
			evicted := podOf(canary, 0)
			w.edit(editor, evicted, finalizers("example.com/hold"))
			w.restart()
			set := w.set(ensure.Prune(&corev1.ConfigMapList{}))
			for _, obj := range []client.Object{next, canary} {
				_, err := set.Object(w.ctx, w.here(obj))
				must(w.t, err)
			}
			must(w.t, w.admin.Delete(w.ctx, w.here(evicted)))
			_, _, err := set.Finish(w.ctx, nil)
			must(w.t, err)
			w.stays(old)

			w.edit(editor, evicted, finalizers())
			w.untilPrunedWith(old, next, statefulSet(scaled(2), mounting("next")))
		},
		"a kept workload has no pods just now": func(w *world) {
			asleep := deployment(scaled(0), mounting("old"))
			w.untilReadyWith(old, asleep)
			set := w.set(ensure.AllowEmpty(), ensure.Prune(&corev1.ConfigMapList{}, &appsv1.DeploymentList{}))
			set.Keep(w.here(asleep))
			_, _, err := set.Finish(w.ctx, nil)
			must(w.t, err)
			w.stays(old)
		},
	})
}

func TestPruningWaitsForAJob(t *testing.T) {
	eachInItsWorld(t, map[string]func(*world){
		"that runs": func(w *world) {
			running := job(image("web:typo"))
			w.ensure(running, ensure.Created)
			status, result := w.reconcileWith()
			equal(w.t, "ready, and asks again", true, status.Ready() && result.RequeueAfter > 0)
			w.stays(running)
		},
		"that is within its TTL": func(w *world) {
			w.untilReadyWith(job(ttl(86400)))
			_, result := w.reconcileWith()
			equal(w.t, "hours until the requeue", 24*time.Hour, result.RequeueAfter.Round(time.Hour))
			w.stays(job())
		},
		"and not once that has run out": func(w *world) {
			w.untilReadyWith(job(ttl(1)))
			w.untilPrunedWith(job())
		},
	})
}

func TestSetWithoutOwnerSparesAnotherInstallation(t *testing.T) {
	t.Parallel()
	first, second := newWorld(t), newWorld(t)
	install := func(w *world, names ...string) {
		set := ensure.New(w.reader, manager).For(nil, ensure.Named(first.Namespace), ensure.Prune(&corev1.ConfigMapList{}, &rbacv1.ClusterRoleList{}))
		_, err := set.Object(w.ctx, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace}})
		for _, name := range names {
			_, failure := set.Object(w.ctx, w.here(configMap(named(name))))
			err = errors.Join(err, failure)
		}
		_, _, err = set.Finish(w.ctx, err)
		must(t, err)
	}
	install(first, "a")
	install(second, "a", "b")
	install(second, "a")
	first.stays(configMap(named("a")), &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: first.Namespace}})
	equal(t, "what the second has dropped", "<nil>", fmt.Sprint(second.live(configMap(named("b")))))
}

func TestMissingRightClosesTheGate(t *testing.T) {
	reads := map[string]string{"configmaps": "get", "persistentvolumeclaims": "list", "pods": "list"}
	without := func(missing string) (rules []rbacv1.PolicyRule) {
		for resource, verb := range reads {
			if resource != missing {
				rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, Verbs: []string{verb}})
			}
		}
		return rules
	}
	cases := map[string]func(*world){}
	for resource, verb := range reads {
		cases[resource] = func(w *world) {
			w.ensure(secret(), ensure.Created)
			w.withRights(without(resource), secret())
			_, _, err := w.set(ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
			mentions(w.t, err, fmt.Sprintf("cannot %s resource %q", verb, resource), "grant it")
			w.stays(secret())
		}
	}
	eachInItsWorld(t, cases)
}
