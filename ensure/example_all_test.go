package ensure_test

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
)

func ExampleSet_All() {
	ctx, c := context.Background(), ensuretest.NewClient(exampleT{}, nil)
	ensurer := ensure.New(c, "shop-installer", printChanges)
	manifest := []client.Object{
		&admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "shop"}},
		exampleDeployment(),
		&corev1.ServiceAccount{ObjectMeta: shopMeta("web")},
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}},
	}
	reconcile := func() {
		set := ensurer.For(nil, ensure.Named("shop"))
		status, _, err := set.Finish(ctx, set.All(ctx, manifest))
		fmt.Println("ready:", status.Ready(), err)
	}

	reconcile()
	ensuretest.MarkRolledOut(exampleT{}, c, exampleDeployment())
	reconcile()
	// Output:
	// Created Namespace shop
	// Created ServiceAccount shop/web
	// Created Deployment shop/web
	// ready: false <nil>
	// Created ValidatingWebhookConfiguration shop
	// ready: true <nil>
}
