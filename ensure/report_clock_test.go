package ensure_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

// Each write of the status wakes the controller, so one for each error would defeat its back-off.
func TestReportHoldsTheMessageOfAnErrorThatKeepsChanging(t *testing.T) {
	for name, prunes := range map[string]bool{"with a whole condition": false, "if the CRD prunes its observedGeneration": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				shop := &fixture.Shop{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 1}}
				c := fake.NewClientBuilder().WithScheme(testScheme).WithObjects(shop).WithStatusSubresource(shop).Build()
				ensurer := ensure.New(c, manager)
				start := time.Now()
				for second := range 25 {
					failure := fmt.Errorf("port %d is closed", second)
					_, err := ensurer.For(shop).Report(t.Context(), failure, &shop.Status.Conditions)
					mentions(t, err, failure.Error())
					for i, condition := range shop.Status.Conditions {
						equal(t, "message", fmt.Sprintf("port %d is closed", second/10*10), strings.TrimSuffix(condition.Message, " (reported by "+manager+")"))
						equal(t, "time of the transition", start.Unix(), condition.LastTransitionTime.Unix())
						if prunes {
							shop.Status.Conditions[i].ObservedGeneration = 0
						}
					}
					<-time.After(time.Second)
				}
			})
		})
	}
}

// Nothing retries a terminal error, so a message that is held back would stand for ever.
func TestReportEndsWithTheMessageOfATerminalError(t *testing.T) {
	last := reconcile.TerminalError(errors.New("the licence has expired"))
	for name, first := range map[string]error{
		"after an error that may pass": errors.New("timeout"),
		"after another":                reconcile.TerminalError(errors.New("no licence")),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				shop := &fixture.Shop{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
				c := fake.NewClientBuilder().WithScheme(testScheme).WithObjects(shop).WithStatusSubresource(shop).Build()
				ensurer := ensure.New(c, manager)
				_, _ = ensurer.For(shop).Report(t.Context(), first, &shop.Status.Conditions)
				result, err := ensurer.For(shop).Report(t.Context(), last, &shop.Status.Conditions)
				if err == nil {
					<-time.After(result.RequeueAfter)
					_, err = ensurer.For(shop).Report(t.Context(), last, &shop.Status.Conditions)
				}
				equal(t, "it is terminal", true, errors.Is(err, last))
				equal(t, "message", "the licence has expired", shop.Status.Conditions[0].Message)
			})
		})
	}
}
