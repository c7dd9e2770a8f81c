package configinputs

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/examples/patterns/internal/patterntest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

var must = cluster.Must

type fixture struct {
	*testing.T
	c         client.Client
	namespace string
}

func (f fixture) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: f.namespace, Name: name}
}

func (f fixture) gateway() *Gateway {
	return &Gateway{ObjectMeta: f.named("edge"), Spec: Spec{
		Image: "gateway:1", Backend: "api", KeystoreSecret: "keystore", TLSSecret: "tls", CASecret: "ca",
		ConfigLabels: map[string]string{"routes": "edge"},
		Env: []corev1.EnvVar{{Name: "TOKEN", ValueFrom: &corev1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "user"}, Key: "token"},
		}}},
		Overrides: corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name:    containerName,
			EnvFrom: []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "tuning"}}}},
		}}}},
	}}
}

func (f fixture) secret(name, key string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: f.named(name), Data: map[string][]byte{key: []byte("1")}}
}

func (f fixture) configMap(name, routes string) *corev1.ConfigMap {
	c := &corev1.ConfigMap{ObjectMeta: f.named(name), Data: map[string]string{"A": "1"}}
	c.Labels = map[string]string{"routes": routes}
	return c
}

func (f fixture) inputs() []client.Object {
	return []client.Object{
		f.secret("keystore", "keystore.p12"), f.secret("tls", "tls.crt"), f.secret("user", "token"), f.secret("ca", "ca.crt"),
		f.configMap("tuning", "none"), f.configMap("routes", "edge"),
	}
}

func (f fixture) setBackend(ready metav1.ConditionStatus) {
	backend := &Backend{ObjectMeta: f.named("api")}
	must(f, client.IgnoreAlreadyExists(f.c.Create(f.Context(), backend)))
	patterntest.Refresh(f, f.c, backend)
	backend.Status.Conditions = patterntest.Conditions(ready)
	must(f, f.c.Status().Update(f.Context(), backend))
}

func (f fixture) rotate(name, key string) {
	s := &corev1.Secret{ObjectMeta: f.named(name)}
	patterntest.Edit(f, f.c, s, func() { s.Data[key] = append(s.Data[key], '2') })
}

func (f fixture) editConfigMap(name string, change func(*corev1.ConfigMap)) {
	c := &corev1.ConfigMap{ObjectMeta: f.named(name)}
	patterntest.Edit(f, f.c, c, func() { change(c) })
}

func (f fixture) editSpec(change func(*Spec)) {
	gateway := &Gateway{ObjectMeta: f.named("edge")}
	patterntest.Edit(f, f.c, gateway, func() { change(&gateway.Spec) })
}

func (f fixture) checksum() string {
	d := &appsv1.Deployment{ObjectMeta: f.named("edge")}
	patterntest.Refresh(f, f.c, d)
	return d.Spec.Template.Annotations[checksum.Annotation]
}

func newContent(c *corev1.ConfigMap) { c.Data["A"] += "2" }

// changes can follow each other on one Gateway, which stays ready.
var changes = []struct {
	name   string
	change func(f fixture)
	rolls  bool
}{
	{"another key of the CA Secret", func(f fixture) { f.rotate("ca", "ca.key") }, false},
	{"the keystore", func(f fixture) { f.rotate("keystore", "keystore.p12") }, true},
	{"another key of the user's Secret", func(f fixture) { f.rotate("user", "other") }, false},
	{"the TLS Secret", func(f fixture) { f.rotate("tls", "tls.crt") }, true},
	{"an input's annotations", func(f fixture) {
		f.editConfigMap("routes", func(c *corev1.ConfigMap) { c.Annotations = map[string]string{"a": "b"} })
	}, false},
	{"ca.crt", func(f fixture) { f.rotate("ca", "ca.crt") }, true},
	{"a new ConfigMap with other labels", func(f fixture) { must(f, f.c.Create(f.Context(), f.configMap("theirs", "other"))) }, false},
	{"a chosen ConfigMap", func(f fixture) { f.editConfigMap("routes", newContent) }, true},
	{"a new ConfigMap with the labels", func(f fixture) { must(f, f.c.Create(f.Context(), f.configMap("more", "edge"))) }, true},
	{"a ConfigMap that loses the labels", func(f fixture) { f.editConfigMap("routes", func(c *corev1.ConfigMap) { c.Labels = nil }) }, true},
	{"what the user's env refers to", func(f fixture) { f.rotate("user", "token") }, true},
	{"what the user's overrides refer to", func(f fixture) { f.editConfigMap("tuning", newContent) }, true},
}

// afterChange rolls out a Gateway, makes a change and reconciles. It reports whether that restarts the pods.
func afterChange(t *testing.T, change func(fixture), ready string) (rolled bool) {
	f := fixture{T: t, namespace: "shop"}
	gateway := f.gateway()
	c := ensuretest.NewClient(t, patterntest.Scheme(t, AddToScheme), append(f.inputs(), gateway)...)
	f.c = c
	f.setBackend("True")
	reconcile := patterntest.Reconcile(newReconciler(t, c), gateway)
	must(t, reconcile())
	before := f.checksum()
	ensuretest.MarkRolledOut(t, c, &appsv1.Deployment{ObjectMeta: f.named("edge")})

	change(f)
	must(t, reconcile())
	patterntest.Expect(t, c, gateway, ready)
	c.AssertSettled(t, reconcile)
	return f.checksum() != before
}

func TestRollsOnItsInputsAlone(t *testing.T) {
	for _, test := range changes {
		t.Run(test.name, func(t *testing.T) {
			if rolled := afterChange(t, test.change, map[bool]string{false: "Ready", true: "NotObserved"}[test.rolls]); rolled != test.rolls {
				t.Errorf("rolled is %v", rolled)
			}
		})
	}
}

func TestWaitsWithTheCauseAndKeepsThePods(t *testing.T) {
	remove := func(f fixture, obj client.Object) { must(f, f.c.Delete(f.Context(), obj)) }
	for name, test := range map[string]struct {
		change func(f fixture)
		ready  string
	}{
		"no Backend":                   {func(f fixture) { remove(f, &Backend{ObjectMeta: f.named("api")}) }, "NotFound: Backend shop/api"},
		"a Backend that is not ready":  {func(f fixture) { f.setBackend("False"); f.rotate("tls", "tls.crt") }, "ConditionNotMet: Backend shop/api"},
		"no keystore":                  {func(f fixture) { remove(f, f.secret("keystore", "")) }, "InputMissing: Secret shop/keystore"},
		"no ConfigMap for an override": {func(f fixture) { remove(f, f.configMap("tuning", "")) }, "InputMissing: ConfigMap shop/tuning"},
		"a CA Secret without ca.crt":   {func(f fixture) { f.editSpec(func(s *Spec) { s.CASecret = "tls" }) }, `InputMissing: Secret shop/tls lacks key "ca.crt"`},
		"an override for no container": {
			func(f fixture) { f.editSpec(func(s *Spec) { s.Overrides.Spec.Containers[0].Name = "gatway" }) }, "InvalidOverrides",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if afterChange(t, test.change, test.ready) {
				t.Error("the pods were restarted")
			}
		})
	}
}

func newReconciler(t *testing.T, c client.Client) reconcile.Reconciler {
	return reconcile.AsReconciler(c, &reconciler{c, patterntest.Kit(t, c, kinds)})
}
