package ensuretest_test

import (
	"context"
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/readiness"
)

// printer stands in for the *testing.T that an example does not have.
type printer struct{ testing.TB }

func (printer) Helper()                           {}
func (printer) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }
func (printer) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func Example() {
	t, ctx := printer{}, context.Background()
	owner := configMap("shop", "owner")
	c := ensuretest.NewClient(t, nil, owner)
	ensurer := ensure.New(c, "shop-operator")
	reconcile := func() error {
		children := ensurer.For(owner)
		_, err := children.Deployment(ctx, deployment("shop"))
		status, _, err := children.Finish(ctx, err)
		fmt.Println(status.State)
		return err
	}

	if err := reconcile(); err != nil {
		t.Fatalf("%v", err)
	}
	ensuretest.MarkRolledOut(t, c, deployment("shop"))
	c.AssertSettled(t, reconcile)
	// Output:
	// Progressing
	// Ready
}

func ExampleMarkFailed() {
	t, web := printer{}, deployment("shop")
	c := ensuretest.NewClient(t, nil, web)
	ensuretest.MarkFailed(t, c, web)
	fmt.Println(readiness.Of(web).Reason)
	// Output: ProgressDeadlineExceeded
}

func ExampleClient_AssertSettled() {
	t, config := printer{}, configMap("shop", "config")
	c := ensuretest.NewClient(t, nil, config)
	c.AssertSettled(t, func() error {
		config.Data["a"] += "1" // the bug: it grows on every reconcile
		return c.Update(context.Background(), config, client.FieldOwner("shop-operator"))
	})
	// Output:
	// not settled: the reconcile wrote
	// update ConfigMap shop/config
	//     data.a: "1" -> "11"
}
