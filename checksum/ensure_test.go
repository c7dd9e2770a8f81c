package checksum_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

func TestAWorkloadThatCannotBeStampedIsNotWritten(t *testing.T) {
	for name, stamp := range map[string]stamper{"Stamp": stampTemplate, "StampWorkload": checksum.StampWorkload} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o, ctx := newOperator(t, writers["ensure"], stamp), t.Context()
			o.reconcile(o.Client)
			must(t, o.Client.Delete(ctx, inNamespace(secret("db"), o.Namespace)))

			web, children := deployment(o.Namespace, pod(t, webPod)), ensure.New(o.Client, "web-operator").For(nil, ensure.Named("web"))
			missing := stamp(ctx, o.Client, web)
			result, refused := children.Deployment(ctx, web)
			status, _, err := children.Finish(ctx, errors.Join(missing, refused))
			must(t, err)
			if result.Action != ensure.Skipped || status.Reason != checksum.ReasonInputMissing || !strings.Contains(status.Message, "/db not found") {
				t.Errorf("got %v and %+v, want it skipped, and a wait for the Secret", result.Action, status)
			}
			if err := o.Client.Update(ctx, web.DeepCopy()); !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), "stamping its checksum has failed") {
				t.Errorf("an update returned %v", err)
			}
			o.want("a failed call", 1, 1)

			o.put(secret("db", "password=2"))
			must(t, stamp(ctx, o.Client, web))
			must(t, o.Client.Update(ctx, web))
		})
	}
}

func TestACacheThatHidesAWorkloadRestartsNothing(t *testing.T) {
	unkeyed := func(ctx context.Context, _ client.Reader, web client.Object, opts ...checksum.Option) error {
		withoutUIDs := clientWith(inNamespace(secret("db", "password=1"), web.GetNamespace()))
		return stampTemplate(ctx, withoutUIDs, web, opts...)
	}
	for name, earlier := range map[string]stamper{"no checksum": noChecksum, "an earlier release's": unkeyed} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := newOperator(t, writers["CreateOrUpdate"], earlier)
			o.reconcile(o.Client)
			o.write, o.stamp = writers["ensure"], checksum.StampWorkload
			hiding := hidingReader{o.Client, "web"}
			for _, r := range []client.Reader{hiding, hiding, o.Client} {
				o.reconcile(r)
				o.want("the adoption", 1, 1)
			}
			o.put(secret("db", "password=2"))
			o.reconcile(hiding)
			o.want("a new password", 2, 2)
		})
	}
}

// hidingReader does not show the objects of one name.
type hidingReader struct {
	client.Reader
	name string
}

func (r hidingReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if key.Name == r.name {
		return clientWith().Get(ctx, key, obj)
	}
	return r.Reader.Get(ctx, key, obj, opts...)
}

func TestReplacingAStatefulSetKeepsItsChecksum(t *testing.T) {
	unkeyed := stamp(t, clientWith(secret("db", "password=1")), passwordOnly)
	for name, running := range map[string]map[string]string{"none": nil, "an earlier release's": {checksum.Annotation: unkeyed}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env, ctx := cluster.New(t), t.Context()
			must(t, env.Client.Create(ctx, inNamespace(secret("db", "password=1"), env.Namespace)))
			statefulSet := func(policy appsv1.PodManagementPolicyType) *appsv1.StatefulSet {
				d := deployment(env.Namespace, pod(t, `containers: [{name: app, image: "db:1", envFrom: [{secretRef: {name: db}}]}]`))
				return &appsv1.StatefulSet{ObjectMeta: d.ObjectMeta, Spec: appsv1.StatefulSetSpec{
					Selector: d.Spec.Selector, Template: d.Spec.Template, PodManagementPolicy: policy,
				}}
			}
			ensurer, old := ensure.New(env.Client, "db-operator"), statefulSet(appsv1.OrderedReadyPodManagement)
			old.Spec.Template.Annotations = running
			_, err := ensurer.For(nil).Object(ctx, old)
			must(t, err)

			// The release that brings StampWorkload also needs a new StatefulSet.
			cluster.Eventually(t, func() error {
				desired := statefulSet(appsv1.ParallelPodManagement)
				must(t, checksum.StampWorkload(ctx, env.Client, desired))
				result, err := ensurer.For(nil).StatefulSet(ctx, desired, ensure.Recreate())
				if err != nil || result.Action != ensure.Unchanged {
					return fmt.Errorf("%s: %w", result.Action, err)
				}
				if diff := cmp.Diff(running, result.Object.Spec.Template.Annotations); diff != "" {
					t.Errorf("the template's annotations (-want +got):\n%s", diff)
				}
				return nil
			})
		})
	}
}
