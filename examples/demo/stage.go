package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/examples/operator/config"
	"github.com/workloadkit/workloadkit/examples/operator/controller"
	"github.com/workloadkit/workloadkit/examples/patterns/quorum"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

// stage is what the steps of the story act on, and observe through.
type stage struct {
	config   *rest.Config
	client   client.Client     // an administrator's, without a cache
	web      metav1.ObjectMeta // names the App, and its Secret, workload and Service
	operator *operator
	out      *screen
	version  string
	patience time.Duration // for one step
	began    time.Time     // the current step
}

func newStage(ctx context.Context, cluster *rest.Config, namespace string, out *screen) (*stage, error) {
	out.progress("installing the App resource and starting the operator")
	scheme := controller.NewScheme()
	if err := errors.Join(apiextensionsv1.AddToScheme(scheme), quorum.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	c, err := client.New(cluster, client.Options{Scheme: scheme})
	if err != nil {
		return nil, err
	}
	// Long before its step, as the server delays the creation of an object whose kind is new.
	if err := c.Create(ctx, fixture.CRD(quorum.GroupVersion.WithKind("Store"))); client.IgnoreAlreadyExists(err) != nil {
		return nil, err
	}
	if err := config.Install(ctx, c, config.CRD); err != nil {
		return nil, err
	}
	server, err := discovery.NewDiscoveryClientForConfig(cluster)
	if err != nil {
		return nil, err
	}
	version, err := server.ServerVersion()
	if err != nil {
		return nil, err
	}
	s := &stage{config: cluster, client: c, out: out, version: version.Major + "." + version.Minor, patience: 90 * time.Second}
	s.web = metav1.ObjectMeta{Namespace: namespace, Name: "web"}
	s.operator, err = startOperator(ctx, cluster)
	return s, err
}

// tell runs the steps, and ends at the first that does not hold.
func (s *stage) tell(ctx context.Context, steps []step) error {
	for i, step := range steps {
		s.out.line("\n%d. %s", i+1, step.title)
		s.began = time.Now()
		ctx, cancel := context.WithTimeout(ctx, s.patience)
		err := step.run(s, ctx)
		cancel()
		if err != nil {
			return fmt.Errorf("step %d does not hold: %w", i+1, err)
		}
	}
	return nil
}

func (s *stage) report(format string, args ...any) { s.out.line("   "+format, args...) }

// until polls check, and shows its error as progress, until there is none.
func (s *stage) until(ctx context.Context, check func() error) error {
	var last error
	err := wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		err := check()
		if err != nil && ctx.Err() == nil {
			last = err
			s.out.progress(err.Error())
		}
		return err == nil, nil
	})
	if err != nil {
		return errors.Join(err, last)
	}
	return nil
}

func (s *stage) get(ctx context.Context, obj client.Object) error {
	return s.client.Get(ctx, client.ObjectKey{Namespace: s.web.Namespace, Name: s.web.Name}, obj)
}

// edit changes an object the way kubectl edit does.
func (s *stage) edit(ctx context.Context, obj client.Object, patch string) error {
	obj.SetNamespace(s.web.Namespace)
	obj.SetName(s.web.Name)
	return s.client.Patch(ctx, obj, client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner("kubectl-edit"))
}

// condition waits until the App's current generation has a Ready condition with this reason.
func (s *stage) condition(ctx context.Context, reason string) (found *metav1.Condition, _ error) {
	err := s.until(ctx, func() error {
		app := &v1.App{}
		if err := s.get(ctx, app); err != nil {
			return err
		}
		found = meta.FindStatusCondition(app.Status.Conditions, v1.ConditionReady)
		if found == nil || found.ObservedGeneration != app.Generation {
			return errors.New("waiting for the operator")
		}
		if found.Reason != reason {
			return fmt.Errorf("Ready=%s: %s", found.Status, found.Message) //nolint:staticcheck // Ready is a name.
		}
		return nil
	})
	return found, err
}

// rolledOut waits until the workload is past a generation and ready, and the App says so. It fills in workload.
func (s *stage) rolledOut(ctx context.Context, workload client.Object, past int64) error {
	err := s.until(ctx, func() error {
		if err := s.get(ctx, workload); err != nil {
			return err
		}
		if workload.GetGeneration() <= past {
			return errors.New("waiting for the operator")
		}
		if err := readiness.Of(workload).Err(); err != nil {
			return err
		}
		return s.podsSettled(ctx, workload)
	})
	if err != nil {
		return err
	}
	if _, err = s.condition(ctx, readiness.ReasonReady); err != nil {
		return err
	}
	return s.until(ctx, func() error { return s.idle(ctx) })
}

// podsSettled returns nil once a Deployment has the pods that it asks for.
//
// A Deployment's status alone does not show that. When it is scaled down and at
// once up again, its controller marks the new generation as observed while it
// still has the counts from before, and only later learns that pods have gone.
func (s *stage) podsSettled(ctx context.Context, workload client.Object) error {
	deployment, isDeployment := workload.(*appsv1.Deployment)
	if !isDeployment {
		return nil
	}
	sets := &appsv1.ReplicaSetList{}
	if err := s.client.List(ctx, sets, client.InNamespace(s.web.Namespace)); err != nil {
		return err
	}
	wanted := 0
	for _, set := range sets.Items {
		if set.Status.ObservedGeneration < set.Generation {
			return errors.New("waiting for the ReplicaSet controller")
		}
		wanted += int(*set.Spec.Replicas)
	}
	serving, err := s.servingPods(ctx)
	if err != nil {
		return err
	}
	return errors.Join(expect("requested pods", wanted, int(*deployment.Spec.Replicas)), expect("ready pods", serving, wanted))
}

// servingPods counts the pods that are ready and not being deleted.
func (s *stage) servingPods(ctx context.Context) (int, error) {
	pods := &corev1.PodList{}
	err := s.client.List(ctx, pods, client.InNamespace(s.web.Namespace))
	serving := 0
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil && readiness.Of(&pod).Ready() {
			serving++
		}
	}
	return serving, err
}

// idle returns nil if the operator has seen the latest App, and has nothing to do.
func (s *stage) idle(ctx context.Context) error {
	app, cached := &v1.App{}, &v1.App{}
	if err := s.get(ctx, app); err != nil {
		return err
	}
	if err := s.operator.cache.Get(ctx, client.ObjectKeyFromObject(app), cached); err != nil {
		return err
	}
	if cached.ResourceVersion != app.ResourceVersion {
		return errors.New("the operator is catching up")
	}
	if _, busy, err := work(); err != nil || !busy {
		return err
	}
	return errors.New("the operator is reconciling")
}

// revisions counts ReplicaSets, of which every rollout leaves one.
func (s *stage) revisions(ctx context.Context) (int, error) {
	list := &appsv1.ReplicaSetList{}
	err := s.client.List(ctx, list, client.InNamespace(s.web.Namespace))
	return len(list.Items), err
}

// events waits until the App has n events with this reason, and returns them.
func (s *stage) events(ctx context.Context, reason string, n int) ([]eventsv1.Event, error) {
	list := &eventsv1.EventList{}
	err := s.until(ctx, func() error {
		err := s.client.List(ctx, list, client.InNamespace(s.web.Namespace), client.MatchingFields{"regarding.kind": "App", "reason": reason})
		if err == nil && len(list.Items) < n {
			return fmt.Errorf("%d of %d %s events", len(list.Items), n, reason)
		}
		return err
	})
	return list.Items, err
}
