package ensure_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// webhook serves a mutating webhook on loopback for the world's namespace. It
// returns once the API server calls it for probe.
func (w *world) webhook(probe client.Object, mutate func(client.Object) error) {
	w.t.Helper()
	called := make(chan struct{}, 1)
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
		select {
		case called <- struct{}{}:
		default:
		}
		obj := blank(probe)
		if err := errors.Join(json.Unmarshal(r.Object.Raw, obj), mutate(obj)); err != nil {
			return admission.Denied(err.Error())
		}
		mutated, err := json.Marshal(obj)
		if err != nil {
			return admission.Denied(err.Error())
		}
		return admission.PatchResponseFromRaw(r.Object.Raw, mutated)
	})})
	w.t.Cleanup(server.Close)

	gvk := asUnstructured(w.t, probe).GroupVersionKind()
	must(w.t, w.admin.Create(w.ctx, &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: w.Namespace},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "test.example.com",
			ClientConfig: admissionv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: w.Namespace}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{gvk.Group}, APIVersions: []string{gvk.Version}, Resources: []string{strings.ToLower(gvk.Kind) + "s"}},
			}},
			SideEffects:             ptr.To(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}))
	cluster.Eventually(w.t, func() error {
		_ = w.admin.Create(w.ctx, w.here(probe), client.DryRunAll) // it may be denied
		select {
		case <-called:
			return nil
		default:
			return errors.New("the webhook is not called yet")
		}
	})
}

// mirror is what a registry mirror's or a service mesh's webhook does.
func mirror(obj client.Object) error {
	spec := &templateOf(obj).Spec
	if first := &spec.Containers[0]; !strings.HasPrefix(first.Image, "mirror/") {
		first.Image = "mirror/" + first.Image
	}
	limit("cpu", "2")(obj)
	tolerations("ours", "injected")(obj)
	if len(spec.Containers) == 1 {
		container("mesh")(obj)
	}
	return nil
}

func TestMutatingWebhookSettles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.webhook(cronJob(), mirror)
	obj := cronJob(limit("cpu", "1"), tolerations("ours"), probe(byHTTP))
	w.ensure(obj, ensure.Created)
	w.settlesOncePerProcess(obj)

	w.edit(editor, obj, all(image("mirror/other:1"), tuneProbe))
	equal(t, "repair", []string{"spec.jobTemplate." + appPath + ".image"}, w.ensure(obj, ensure.Repaired).Changes)

	obj = cronJob(label("theirs", "1"), image("web:latest"), limit("cpu", "1"), tolerations("ours"))
	equal(t, "rollouts", 1, w.countRollouts(obj, func() { w.ensure(obj, ensure.Updated) }))
	w.equalsFreshCreate(obj)
	w.quiet(obj, 0)
}

func TestRewrittenImmutableFieldIsNoReasonToRecreate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.webhook(job(), mirror)
	suspended := on(func(j *batchv1.Job) { j.Spec.Suspend = ptr.To(true) })
	created := w.ensure(job(suspended), ensure.Created, ensure.Recreate())
	w.restart()
	w.ensure(job(suspended), ensure.Unchanged, ensure.Recreate())
	updated := w.ensure(job(suspended, label("a", "b")), ensure.Updated, ensure.Recreate())
	equal(t, "UID", created.Object.GetUID(), updated.Object.GetUID())
}

func TestSecretValueThatAWebhookEchoesIsRedacted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(secret(named("stored")), ensure.Created)
	w.webhook(secret(), func(obj client.Object) error {
		encoded, err := json.Marshal(obj)
		return errors.Join(err, errors.New("too weak: "+string(obj.(*corev1.Secret).Data["password"])+" in "+string(encoded)))
	})
	_, desiredErr := w.try(secret())
	_, liveErr := w.try(secret(named("stored"), data("password", "other"), label("a", "b")), ensure.Ignore("data"))
	for _, err := range []error{desiredErr, liveErr} {
		if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "too weak: <redacted>") || leaks(err.Error()) {
			t.Errorf("error = %v", err)
		}
	}
}
