package ensure_test

import (
	"errors"
	"strings"
	"testing"

	admissionreviewv1 "k8s.io/api/admission/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

const withDefaults = `{type: object, properties: {spec: {type: object,
	x-kubernetes-validations: [{rule: "!has(oldSelf.locked) || has(self.locked)", fieldPath: .locked.class, message: is immutable}], properties: {
	zones: {type: array, items: {type: string}},
	backup: {type: object, properties: {bucket: {type: string}, key: {type: string}, schedule: {type: string, default: daily}}},
	locked: {type: object, properties: {bucket: {type: string}, class: {type: string, default: fast}}},
	source: {type: object, x-kubernetes-validations: [{rule: "has(self.s3) != has(self.gcs)", message: only one source}], properties: {
		s3: {type: object, properties: {bucket: {type: string}, key: {type: string}, region: {type: string, default: eu}}},
		gcs: {type: object, properties: {bucket: {type: string}}}}}}}}}`

// After an apply nobody owns a default. It must not keep the old manager's struct alive, as a webhook's field does.
func TestDefaultsGoWithTheOldManagersStruct(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	build := w.installSchema(withDefaults)
	autoscaler := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: web, Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		MaxReplicas: 3, ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
	}}
	slowScaleDown := on(func(a *autoscalingv2.HorizontalPodAutoscaler) {
		a.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{
			ScaleDown: &autoscalingv2.HPAScalingRules{StabilizationWindowSeconds: ptr.To[int32](600)},
		}
	})
	opts := []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator)}
	for name, test := range map[string]struct{ old, desired client.Object }{
		"a struct":                  {build("spec: {zones: [a], backup: {bucket: b}}"), build("spec: {zones: [a]}")},
		"one that was sent empty":   {build("spec: {zones: [a], backup: {}}"), build("spec: {zones: [a]}")},
		"one that excludes another": {build("spec: {source: {s3: {bucket: b}}}"), build("spec: {source: {gcs: {bucket: b}}}")},
		"an autoscaler's behavior":  {with(autoscaler, slowScaleDown), autoscaler},
	} {
		t.Run(name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			desired := with(test.desired, rename)
			w.applyAs(oldOperator, with(test.old, rename))

			w.followPlan(desired, opts...)
			w.settled(desired, opts...)
			w.equalsFreshCreate(desired)
		})
	}

	t.Run("not with a webhook's field", func(t *testing.T) {
		w, desired := w.sub(t), build("spec: {source: {gcs: {bucket: b}}}")
		old := build("spec: {source: {s3: {bucket: b}}}")
		w.webhookOn(admissionreviewv1.Create, old, func(obj client.Object) error {
			return unstructured.SetNestedField(obj.(*unstructured.Unstructured).Object, "generated", "spec", "source", "s3", "key")
		})
		w.applyAs(oldOperator, old)

		_, err := w.try(desired, opts...)
		mentions(t, err, "only one source")
		equal(t, "advises the option that the call has", false, strings.Contains(err.Error(), "TakeOverFrom("))
		key, _, _ := unstructured.NestedString(content(t, w.live(old)), "spec", "source", "s3", "key")
		equal(t, "key", "generated", key)
	})
}

func TestImmutableDefaultOutlivesATakeOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	build := w.installSchema(withDefaults)
	for name, test := range map[string]struct {
		old, stays string
		option     ensure.Option
	}{
		"by the caller's word":            {"backup: {bucket: b}", "backup: {}", ensure.ImmutableFields("spec.backup.schedule")},
		"in a struct that was sent empty": {"backup: {}", "backup: {}", ensure.ImmutableFields("spec.backup.schedule")},
		"by the schema's":                 {"locked: {bucket: b}", "locked: {}", nil},
	} {
		t.Run(name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			spec := func(fields string) client.Object { return with(build("spec: {zones: [a], "+fields+"}"), rename) }
			w.applyAs(oldOperator, spec(test.old))

			opts := []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator), ensure.Recreate(), test.option}
			w.ensure(spec(""), ensure.Updated, opts...)
			w.settled(spec(""), opts...)
			w.equalsFreshCreate(spec(test.stays))
		})
	}
}

func TestGeneratedValueIsNotTakenForADefault(t *testing.T) {
	setKey := func(obj client.Object, key string) error {
		return unstructured.SetNestedField(obj.(*unstructured.Unstructured).Object, key, "spec", "backup", "key")
	}
	cases := map[string]func(*world){}
	for name, onItsRemoval := range map[string]func(client.Object) error{
		"a webhook puts it back": func(obj client.Object) error { return setKey(obj, "generated for web") },
		"a webhook fails":        func(client.Object) error { return apierrors.NewInternalError(errors.New("no key")) },
	} {
		cases[name] = func(w *world) {
			build := w.installSchema(withDefaults)
			desired := build("spec: {zones: [a]}")
			w.admit(desired, func(operation admissionreviewv1.Operation, obj client.Object) error {
				backup, found, _ := unstructured.NestedMap(obj.(*unstructured.Unstructured).Object, "spec", "backup")
				switch {
				case !found || backup["key"] != nil:
					return nil
				case operation == admissionreviewv1.Create:
					return setKey(obj, "generated for "+obj.GetName())
				}
				return onItsRemoval(obj)
			})
			w.applyAs(oldOperator, build("spec: {zones: [a], backup: {bucket: b}}"))

			opts := []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator)}
			w.followPlan(desired, opts...)
			w.settled(desired, opts...)
			w.equalsFreshCreate(build("spec: {zones: [a], backup: {key: generated for web}}"))
		}
	}
	eachInItsWorld(t, cases)
}
