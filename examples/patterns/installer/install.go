package main

import (
	"context"
	"fmt"
	"io"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/readiness"
)

func install(ctx context.Context, c client.Client, s settings, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	ensurer := ensure.New(c, "shop-installer", ensure.WithHook(func(_ context.Context, change ensure.Change) { fmt.Fprintln(out, change) }))
	options := []ensure.SetOption{ensure.Named(s.namespace)}
	if s.dryRun {
		options = append(options, ensure.DryRun())
	}
	set := ensurer.For(nil, options...)

	// An administrator may have made the namespace. Nothing else is adopted.
	written, err := ensureAll(ctx, set, []client.Object{namespace(s)}, ensure.Adopt())
	if err != nil {
		return err
	}
	rest, err := ensureAll(ctx, set, []client.Object{serviceAccount(s), clusterRole(s), clusterRoleBinding(s), deployment(s)})
	if err != nil || s.dryRun {
		return err
	}

	waiter := readiness.Waiter{Grace: s.grace, Progress: func(_ client.Object, status readiness.Status) {
		if !status.Ready() {
			fmt.Fprintln(out, "Waiting for", status.Message)
		}
	}}
	if err := waiter.Wait(ctx, c, append(written, rest...)...); err != nil {
		return err
	}
	fmt.Fprintln(out, "The operator is ready.")
	return nil
}

// ensureAll returns the server's replies, which tell a wait what generation to wait for.
func ensureAll(ctx context.Context, set *ensure.Set, objects []client.Object, opts ...ensure.Option) (replies []client.Object, _ error) {
	for _, desired := range objects {
		result, err := set.Object(ctx, desired, opts...)
		if err != nil {
			return nil, err
		}
		if result.Action == ensure.Skipped { // it is being deleted, and no reconcile follows that would create it
			return nil, fmt.Errorf("%w; run the installer again then", result.Status.Err())
		}
		replies = append(replies, result.Object)
	}
	return replies, nil
}
