package ensure_test

import (
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

// A victim is a kind for TestNothingIsLostOnAHostileCluster.
type victim struct {
	kind     string
	base     client.Object
	options  []ensure.Option
	settings []setting
	rewrite  change // what a webhook does to it; doing it twice changes nothing more
}

// A setting is a part of the desired object, with what a change of it calls for.
type setting struct {
	name   string
	forms  []change
	effect effect
}

type effect uint8

const (
	replaces     effect = 1 << iota // the object gets a new UID
	restarts                        // pods come or go
	isRefused                       // with an ImmutableError, as it would lose data
	mayBeRefused                    // likewise, depending on other settings
)

func (v victim) list(obj client.Object) client.ObjectList {
	list := &unstructured.UnstructuredList{}
	kinds, _, err := testScheme.ObjectKinds(obj)
	utilruntime.Must(err)
	list.SetGroupVersionKind(kinds[0].GroupVersion().WithKind(kinds[0].Kind + "List"))
	return list
}

func victims(t *testing.T) []victim {
	unset := all()
	labels := setting{"label", []change{label("a", "1"), label("a", "2"), all(label("a", "1"), label("b", "1"))}, 0}
	annotations := setting{"annotation", []change{unset, annotation("a", "1"), annotation("a", "2")}, 0}
	images := func(e effect) setting { return setting{"image", []change{image("web:1"), image("web:2")}, e} }
	envs := func(e effect) setting {
		return setting{"env", []change{unset, env("B", "1", "A", "1"), envFromField}, e}
	}
	onLinux := pod(func(p *corev1.PodSpec) { p.NodeSelector = map[string]string{corev1.LabelOSStable: "linux"} })
	mirrors := all(
		sortsEnv,
		app(func(c *corev1.Container) { c.Image = "mirror/" + strings.TrimPrefix(c.Image, "mirror/") }),
		pod(func(p *corev1.PodSpec) { p.NodeSelector[corev1.LabelArchStable] = "amd64" }),
	)
	values := func(texts ...string) (forms []change) {
		for _, text := range texts {
			forms = append(forms, specField("values", freeForm(t, text).Object["spec"].(map[string]any)["values"]))
		}
		return forms
	}
	accessMode := func(mode corev1.PersistentVolumeAccessMode) change {
		return on(func(c *corev1.PersistentVolumeClaim) { c.Spec.AccessModes[0] = mode })
	}

	return []victim{
		{kind: "Deployment", base: deployment(scaled(1), onLinux), rewrite: mirrors, settings: []setting{
			labels, annotations, images(restarts), envs(restarts),
			{"strategy", []change{unset, strategy("Recreate")}, 0},
			{"selector", []change{unset, otherSelector}, replaces | restarts},
		}},
		{kind: "StatefulSet", base: statefulSet(claimTemplate, onLinux), rewrite: mirrors, settings: []setting{
			labels, images(restarts),
			{"replicas", []change{scaled(2), scaled(1)}, restarts},
			{"retention", []change{unset, whenDeleted("Delete"), whenDeleted("Retain")}, 0},
			{"claim size", []change{unset, claimSize("2Gi")}, replaces},
			{"pod management", []change{unset, parallel}, replaces},
			{"selector", []change{unset, unset, otherSelector}, replaces | restarts | mayBeRefused},
		}},
		{kind: "Job", base: job(onLinux), rewrite: mirrors, settings: []setting{
			labels, annotations, images(replaces | restarts), envs(replaces | restarts),
			{"backoff", []change{unset, on(func(j *batchv1.Job) { j.Spec.BackoffLimit = ptr.To[int32](2) })}, 0},
		}},
		{kind: "Pod", base: barePod(onLinux, spreadsBy("app"), tolerations("a")), rewrite: mirrors, settings: []setting{
			labels, annotations, images(0), envs(replaces | restarts),
		}},
		{kind: "claim", base: volumeClaim(),
			rewrite: on(func(c *corev1.PersistentVolumeClaim) {
				c.Spec.Resources.Requests["storage"] = resource.MustParse("4Gi")
			}),
			settings: []setting{labels, annotations, {"access", []change{accessMode("ReadWriteOnce"), accessMode("ReadWriteMany")}, isRefused}},
		},
		{kind: "Secret", base: secret(data("user", "a")), options: []ensure.Option{ensure.Ignore("data.password")},
			rewrite: on(func(s *corev1.Secret) { s.Type = corev1.SecretType(strings.ToUpper(string(s.Type))) }),
			settings: []setting{
				labels,
				{"password", []change{unset, data("password", "generated again")}, 0},
				{"key", []change{unset, data("key", "1"), data("key", "2")}, 0},
				{"type", []change{secretType("example.com/a"), secretType("example.com/b")}, replaces},
			},
		},
		{kind: "Service", base: service(), rewrite: serviceSpec(func(s *corev1.ServiceSpec) { s.Selector["mesh"] = "on" }), settings: []setting{
			labels, annotations,
			{"port", []change{unset, servicePort(81)}, 0},
			{"headless", []change{unset, headless}, replaces},
		}},
		{kind: "custom resource", base: rawWidget(map[string]any{"id": "a"}),
			rewrite: on(func(u *unstructured.Unstructured) {
				id, _, _ := unstructured.NestedString(u.Object, "spec", "id")
				specField("id", strings.ToUpper(id))(u)
			}),
			settings: []setting{
				labels,
				{"id", []change{unset, specField("id", "b")}, replaces},
				{"color", []change{unset, specField("color", "red"), specField("color", nil)}, 0},
				{"values", values(`{a: 1}`, `{a: 1, affinity: null}`, `{containers: [{name: a, env: [A=1, B=2]}, {name: a}]}`, `{affinity: {b: [null]}}`), 0},
			},
		},
	}
}

func specField(name string, value any) change {
	return on(func(u *unstructured.Unstructured) {
		u.Object["spec"].(map[string]any)[name] = runtime.DeepCopyJSONValue(value)
	})
}
