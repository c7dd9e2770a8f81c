package main

import (
	"context"
	"fmt"
	"io"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/readiness"
)

// With no owner, nothing records the kinds of earlier releases. So never take one off this list.
var prune = ensure.Prune(&appsv1.DeploymentList{}, &corev1.ServiceAccountList{}, &rbacv1.ClusterRoleList{}, &rbacv1.ClusterRoleBindingList{})

func install(ctx context.Context, c client.Client, s settings, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	objs, err := objects(s)
	if err != nil {
		return err
	}
	ensurer := ensure.New(c, "shop-installer", ensure.WithExplain(), ensure.WithRequeueAfter(time.Second),
		ensure.WithHook(func(_ context.Context, change ensure.Change) { fmt.Fprintln(out, change) }))
	options := []ensure.SetOption{ensure.Named(s.namespace), prune}
	if s.dryRun {
		options = append(options, ensure.DryRun())
	}

	var last readiness.Status
	for notFailed := time.Now(); ; {
		set := ensurer.For(nil, options...)
		// An administrator may have made the namespace. Nothing else is adopted.
		err := set.All(ctx, []client.Object{namespace(s)}, ensure.Adopt())
		if err == nil {
			err = set.All(ctx, objs)
		}
		status, result, err := set.Finish(ctx, err)
		switch {
		case err != nil, s.dryRun:
			return err
		case status.Ready() && result.IsZero():
			return staysUp(ctx, c, s, objs, out)
		case status.State != readiness.Failed:
			notFailed = time.Now()
		case time.Since(notFailed) > s.grace:
			return status.Err()
		}
		if status != last && !status.Ready() {
			fmt.Fprintln(out, "Waiting for", status.Message)
		}
		last = status
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting: %s", ctx.Err(), status.Message)
		case <-time.After(result.RequeueAfter):
		}
	}
}

// staysUp catches a container that is ready only until it has read its configuration.
func staysUp(ctx context.Context, c client.Client, s settings, objs []client.Object, out io.Writer) error {
	if err := (readiness.Waiter{Grace: s.grace}).Wait(ctx, c, objs...); err != nil {
		return err
	}
	fmt.Fprintln(out, "The operator is ready.")
	return nil
}

func namespace(s settings) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
}
