package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/examples/operator/config"
	"github.com/workloadkit/workloadkit/examples/operator/controller"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/peers/operators"
)

const namespace = metav1.NamespaceDefault

// A site is one operator's control plane and Apps. Children that the operators shared
// would collect the managedFields and annotations of them all, at the cost of the later ones.
type site struct {
	settings
	operator operators.Operator
	cluster  *cluster.Cluster
	client   client.Client
}

// newSite returns once the operator has made all Apps ready. The caller stops its cluster.
func newSite(ctx context.Context, s settings, operator operators.Operator) (*site, error) {
	controlPlane, err := cluster.Start(ctx)
	if err != nil {
		return nil, err
	}
	made := &site{settings: s, operator: operator, cluster: controlPlane}
	if err := made.fill(ctx); err != nil {
		return nil, errors.Join(err, controlPlane.Stop())
	}
	return made, nil
}

func (s *site) fill(ctx context.Context) (err error) {
	s.client, err = client.New(s.cluster.Config, client.Options{Scheme: controller.NewScheme()})
	if err != nil {
		return err
	}
	if err := config.Install(ctx, s.client, config.CRD); err != nil {
		return err
	}
	err = inParallel(s.owners, func(i int) error {
		secret := &corev1.Secret{ObjectMeta: named(appName(i)), StringData: map[string]string{"password": rand.Text()}}
		return errors.Join(s.client.Create(ctx, secret), s.client.Create(ctx, s.newApp(i)))
	})
	if err != nil {
		return err
	}
	return s.withOperator(func(p *process) error {
		if err := p.settle(ctx, s.owners); err != nil {
			return err
		}
		return await(ctx, time.Second, func() error { return s.checkAllReady(ctx) })
	})
}

// withOperator runs a new process of the operator during do.
func (s *site) withOperator(do func(*process) error) error {
	p, err := startProcess(s.operator.Name, s.cluster.Kubeconfig)
	if err != nil {
		return err
	}
	defer p.stop()
	if err := do(p); err != nil {
		return s.failed(p, err)
	}
	return nil
}

// failed stops the process, and adds its log to err.
func (s *site) failed(p *process, err error) error {
	return fmt.Errorf("%s: %w\nThe end of its log:\n%s", s.operator.Name, err, p.stop())
}

func appName(i int) string { return fmt.Sprintf("app-%04d", i) }

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

const overrides = `{"spec": {"terminationGracePeriodSeconds": 2, "containers": [{
	"name": "app",
	"env": [
		{"name": "LOG_LEVEL", "value": "info"},
		{"name": "PASSWORD", "valueFrom": {"secretKeyRef": {"name": %q, "key": "password"}}}],
	"resources": {"requests": {"cpu": "10m", "memory": "16Mi"}, "limits": {"memory": "64Mi"}}}]}}`

// newApp gives a pod only to the Apps whose Secret a round changes. More would only keep the control plane busy.
func (s *site) newApp(i int) *v1.App {
	replicas := int32(0)
	if i < s.rounds {
		replicas = 1
	}
	return &v1.App{ObjectMeta: named(appName(i)), Spec: v1.AppSpec{
		Image:       "web:1",
		Replicas:    &replicas,
		Files:       map[string]string{"app.conf": "listen = 8080\nworkers = 4\n"},
		Ports:       []v1.Port{{Name: "http", Port: 8080}},
		PodTemplate: &runtime.RawExtension{Raw: fmt.Appendf(nil, overrides, appName(i))},
	}}
}

// addUnrelatedSecrets names them so that a list has them before the Apps', which is the worse case for workloadkit.
func (s *site) addUnrelatedSecrets(ctx context.Context) error {
	return inParallel(s.unrelated, func(i int) error {
		content := make([]byte, 100_000)
		_, _ = rand.Read(content) // never fails
		return s.client.Create(ctx, &corev1.Secret{ObjectMeta: named(fmt.Sprint("analytics-", i)), Data: map[string][]byte{"archive": content}})
	})
}

func (s *site) checkAllReady(ctx context.Context) error {
	apps := &v1.AppList{}
	if err := s.client.List(ctx, apps); err != nil {
		return err
	}
	for i := range apps.Items {
		if err := checkReady(&apps.Items[i]); err != nil {
			return err
		}
	}
	return nil
}

func checkReady(app *v1.App) error {
	ready := meta.FindStatusCondition(app.Status.Conditions, v1.ConditionReady)
	if ready == nil || ready.Status != metav1.ConditionTrue || ready.ObservedGeneration != app.Generation {
		return fmt.Errorf("the App %s is not ready: %v", app.Name, ready)
	}
	return nil
}

func inParallel(count int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
