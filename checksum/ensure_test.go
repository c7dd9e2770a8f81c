package checksum_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

func TestFinishMakesAMissingInputAWait(t *testing.T) {
	c := clientWith()
	missing := checksum.Stamp(t.Context(), c, shop, pod(t, wholeSecret))

	status, result, err := ensure.New(c, "web-operator").For(nil).Finish(t.Context(), missing)
	must(t, err)
	if status.State != readiness.Progressing || status.Reason != checksum.ReasonInputMissing || !strings.Contains(status.Message, "Secret shop/db") {
		t.Errorf("got %+v, want a wait for Secret shop/db", status)
	}
	if result.RequeueAfter <= 0 {
		t.Errorf("got %+v, want a requeue delay", result)
	}
}

func TestUsingTakesAnUnstructuredResult(t *testing.T) {
	env := cluster.New(t)
	desired := inNamespace(secret("db", "user=app"), env.Namespace)
	desired.StringData = map[string]string{"password": "hunter2"}
	written, err := ensure.New(env.Client, "web-operator").For(nil).Object(t.Context(), toUnstructured(t, desired))
	must(t, err)

	inHand, stored := pod(t, wholeSecret), pod(t, wholeSecret)
	must(t, checksum.Stamp(t.Context(), nil, env.Namespace, inHand, checksum.Using(written.Object)))
	must(t, checksum.Stamp(t.Context(), env.Client, env.Namespace, stored))
	if diff := cmp.Diff(stored, inHand); diff != "" {
		t.Errorf("(-stored +in hand):\n%s", diff)
	}
}

// A cache hands out its own objects here, so they must come back unharmed too.
func TestStampWorkloadIsQuiet(t *testing.T) {
	o := newOperator(t, writers["ensure"], noChecksum)
	o.reconcile(o.Client)
	o.stamp = checksum.StampWorkload

	for _, password := range []string{"password=1", "password=2"} {
		o.put(secret("db", password))
		o.reconcile(o.Client)
		cfg, requests := o.Counted()
		cached := o.Cached(t, cfg, cache.Options{})
		again := func() error {
			return o.write(t.Context(), cached, o.config(), deployment(o.Namespace, pod(t, webPod)), func(web, inHand client.Object) error {
				return checksum.StampWorkload(t.Context(), cached, web, checksum.Using(inHand))
			})
		}
		before := o.observed()
		must(t, again()) // starts the informers
		requests.Take()
		must(t, again())
		if sent := requests.Take(); len(sent) > 0 {
			t.Errorf("with %s, an idle reconcile sent %v", password, sent)
		}
		var after appsv1.Deployment
		must(t, cached.Get(t.Context(), client.ObjectKeyFromObject(before), &after))
		if diff := cmp.Diff(before.Spec, after.Spec); diff != "" {
			t.Errorf("with %s, the Deployment changed:\n%s", password, diff)
		}
	}
}
