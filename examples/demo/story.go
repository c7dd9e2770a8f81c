package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/workloadkit/workloadkit/ensure"
	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/readiness"
)

// A step does something to the App, checks the outcome, and reports what it measured.
type step struct {
	title string
	run   func(*stage, context.Context) error
}

const (
	replicas   = 3
	reconciles = 100
)

var story = []step{
	{fmt.Sprintf("Create an App with %d replicas, a config file, a port and a password from a Secret.", replicas), (*stage).create},
	{fmt.Sprintf("Reconcile it %d times.", reconciles), (*stage).reconcile},
	{"Rotate the Secret.", (*stage).rotate},
	{"Edit the Deployment by hand, down to 1 replica.", (*stage).tamper},
	{"Mistype the image, then fix it.", (*stage).mistype},
	{"Switch to a DaemonSet.", (*stage).switchMode},
	{"Grow the volumes of a StatefulSet from 1Gi to 2Gi, forgetting everything between reconciles.", (*stage).grow},
	{"Upgrade a quorum database of three members, the leader last.", (*stage).roll},
}

func (s *stage) create(ctx context.Context) error {
	secret := &corev1.Secret{ObjectMeta: s.web, StringData: map[string]string{"PASSWORD": "first"}}
	app := &v1.App{ObjectMeta: s.web, Spec: v1.AppSpec{
		Image:       "web:1.0",
		Replicas:    ptr.To[int32](replicas),
		Files:       map[string]string{"app.conf": "greeting = hello\n"},
		Ports:       []v1.Port{{Name: "http", Port: 8080}},
		PodTemplate: &runtime.RawExtension{Raw: []byte(`{"spec": {"containers": [{"name": "app", "envFrom": [{"secretRef": {"name": "web"}}]}]}}`)},
	}}
	if err := errors.Join(s.client.Create(ctx, secret), s.client.Create(ctx, app)); err != nil {
		return err
	}
	deployment := &appsv1.Deployment{}
	if err := s.rolledOut(ctx, deployment, 0); err != nil {
		return err
	}
	took := since(s.began)
	if _, err := s.events(ctx, string(ensure.Created), 3); err != nil {
		return err
	}
	s.report("Ready after %s: a ConfigMap, a Service, and a Deployment with %d pods available.", took, deployment.Status.AvailableReplicas)
	return expect("available pods", int(deployment.Status.AvailableReplicas), replicas)
}

func (s *stage) reconcile(ctx context.Context) error {
	// The first one is not counted: it lets whatever the last step set off come to rest.
	if _, err := s.wake(ctx, 0); err != nil {
		return err
	}
	start, _, err := work()
	if err != nil {
		return err
	}
	before, done := s.operator.requests.Load(), start
	for done-start < reconciles {
		if done, err = s.wake(ctx, done-start+1); err != nil {
			return err
		}
	}
	requests := int(s.operator.requests.Load() - before)
	s.report("%d reconciles sent %d requests to the API server.", done-start, requests)
	return expect("requests", requests, 0)
}

// wake causes the nth reconcile by annotating the App, and returns how many there have ever been.
func (s *stage) wake(ctx context.Context, n int) (done int, _ error) {
	before, _, err := work()
	if err != nil {
		return 0, err
	}
	if err := s.edit(ctx, &v1.App{}, fmt.Sprintf(`{"metadata": {"annotations": {"demo": "%d"}}}`, n)); err != nil {
		return 0, err
	}
	err = s.until(ctx, func() (err error) {
		var busy bool
		if done, busy, err = work(); err == nil && (done == before || busy) {
			return fmt.Errorf("reconcile %d", n)
		}
		return err
	})
	return done, err
}

// rollouts calls edit, waits until the Deployment has changed that many times and is ready, and counts the rollouts.
func (s *stage) rollouts(ctx context.Context, changes int64, edit func() error) (*appsv1.Deployment, int, error) {
	deployment := &appsv1.Deployment{}
	before, err := s.revisions(ctx)
	if err = errors.Join(err, s.get(ctx, deployment)); err != nil {
		return nil, 0, err
	}
	if err := edit(); err != nil {
		return nil, 0, err
	}
	if err := s.rolledOut(ctx, deployment, deployment.Generation+changes-1); err != nil {
		return nil, 0, err
	}
	after, err := s.revisions(ctx)
	return deployment, after - before, err
}

func (s *stage) rotate(ctx context.Context) error {
	deployment, rollouts, err := s.rollouts(ctx, 1, func() error {
		return s.edit(ctx, &corev1.Secret{}, `{"stringData": {"PASSWORD": "second"}}`)
	})
	if err != nil {
		return err
	}
	s.report("%d rollout replaced %d pods in %s.", rollouts, deployment.Status.UpdatedReplicas, since(s.began))
	return expect("rollouts", rollouts, 1)
}

func (s *stage) tamper(ctx context.Context) error {
	// One change is the edit, and one the repair.
	_, rollouts, err := s.rollouts(ctx, 2, func() error {
		return s.edit(ctx, &appsv1.Deployment{}, `{"spec": {"replicas": 1}}`)
	})
	if err != nil {
		return err
	}
	took := since(s.began)
	events, err := s.events(ctx, string(ensure.Repaired), 1)
	if err != nil {
		return err
	}
	serving, err := s.servingPods(ctx)
	if err != nil {
		return err
	}
	s.report("Back to %d pods after %s, with %d rollouts. The App's event:", serving, took, rollouts)
	s.report("  %s", events[0].Note)
	return errors.Join(expect("available pods", serving, replicas), expect("rollouts", rollouts, 0))
}

func (s *stage) mistype(ctx context.Context) error {
	if err := s.edit(ctx, &v1.App{}, `{"spec": {"image": "web:typo"}}`); err != nil {
		return err
	}
	condition, err := s.condition(ctx, readiness.ReasonImagePullFailed)
	if err != nil {
		return err
	}
	took, deployment := since(s.began), &appsv1.Deployment{}
	serving, err := s.servingPods(ctx)
	if err := errors.Join(err, s.get(ctx, deployment)); err != nil {
		return err
	}
	s.report("Ready=%s after %s, while %d old pods serve. The condition:", condition.Status, took, serving)
	s.report("  %s", condition.Message)
	if !strings.Contains(condition.Message, "web:typo") {
		return errors.New("the condition does not name the image")
	}
	if err := expect("old pods", serving, replicas); err != nil {
		return err
	}

	fixed := time.Now()
	if err := s.edit(ctx, &v1.App{}, `{"spec": {"image": "web:1.1"}}`); err != nil {
		return err
	}
	if err := s.rolledOut(ctx, deployment, deployment.Generation); err != nil {
		return err
	}
	s.report("Ready again %s after the fix.", since(fixed))
	return nil
}

func (s *stage) switchMode(ctx context.Context) error {
	before, after, daemonSet, nodes := &corev1.Service{}, &corev1.Service{}, &appsv1.DaemonSet{}, &corev1.NodeList{}
	if err := errors.Join(s.get(ctx, before), s.client.List(ctx, nodes), s.edit(ctx, &v1.App{}, `{"spec": {"mode": "DaemonSet"}}`)); err != nil {
		return err
	}
	if err := s.rolledOut(ctx, daemonSet, 0); err != nil {
		return err
	}
	if err := s.get(ctx, &appsv1.Deployment{}); !apierrors.IsNotFound(err) {
		return errors.Join(errors.New("the Deployment was not pruned"), err)
	}
	if err := s.get(ctx, after); err != nil {
		return err
	}
	if after.UID != before.UID || after.Spec.ClusterIP != before.Spec.ClusterIP {
		return errors.New("the Service was replaced")
	}
	s.report("Ready on %d of %d nodes after %s. The Deployment is pruned, and the Service keeps %s.",
		daemonSet.Status.NumberAvailable, len(nodes.Items), since(s.began), after.Spec.ClusterIP)
	return expect("available pods", int(daemonSet.Status.NumberAvailable), len(nodes.Items))
}

func expect(what string, got, want int) error {
	if got != want {
		return fmt.Errorf("%s: got %d, want %d", what, got, want)
	}
	return nil
}
