package recipes

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// These recipes are about another controller that writes to our children.

// The real autoscaler needs no metrics to scale up to its minimum.
func TestAutoscaler(t *testing.T) {
	o := newOperator(t)
	replicas := func() int32 { return *live(o, deployment(o.app)).Spec.Replicas }
	o.expect(autoscale, "Created Deployment")

	o.patch("user", o.app, `{"spec": {"autoscale": true}}`)
	cluster.Must(t, o.try(autoscale))
	if replicas() < 2 {
		t.Fatal("dropping the count has scaled the Deployment down")
	}
	eventually(t, "replicas", 3, replicas)
	o.settled(autoscale)

	o.patch("user", o.app, `{"spec": {"image": "web:2"}}`)
	o.expect(autoscale, "Updated Deployment")
	equal(t, "replicas after a new image", 3, replicas())
	o.until(autoscale, "Ready")

	o.patch("user", o.app, `{"spec": {"autoscale": false}}`)
	eventually(t, "replicas without the autoscaler", 2, func() int32 {
		cluster.Must(t, o.try(autoscale))
		return replicas()
	})
	equal(t, "the autoscaler exists", false, o.exists(autoscaler(o.app)))
}

func TestPlatformEditsAServiceSelector(t *testing.T) {
	o := newOperator(t)
	selector := func() map[string]string { return live(o, service(o.app)).Spec.Selector }
	const steer = `{"spec": {"selector": {"platform.example.com/track": %s}}}`
	o.expect(ensuring(service), "Created Service")
	o.patch("platform", service(o.app), steer, `"blue"`)
	o.expect(ensuring(service), "Repaired Service")
	equal(t, "without the recipe", podLabels(o.app), selector())

	o.patch("platform", service(o.app), steer, `"green"`)
	cluster.Must(t, o.try(shareSelector))
	both := map[string]string{"app": "web", "platform.example.com/track": "green"}
	equal(t, "with the recipe", both, selector())
	o.settled(shareSelector)

	o.patch("kubectl-edit", service(o.app), `{"spec": {"selector": {"app": "other"}}}`)
	o.expect(shareSelector, "Repaired Service")
	equal(t, "after a repair of our key", both, selector())

	o.patch("platform", service(o.app), steer, "null")
	cluster.Must(t, o.try(shareSelector))
	equal(t, "after the platform has dropped its key", podLabels(o.app), selector())
	o.settled(shareSelector)
}

const tenant = "platform.example.com/tenant"

func TestWebhookEditsADeploymentSelector(t *testing.T) {
	o := newOperator(t)
	addTenantOnCreate(o)
	sync := ensuring(deployment)
	o.expect(sync, "Created Deployment")
	o.settled(sync)

	o.patch("user", o.app, `{"spec": {"image": "web:2"}}`)
	o.expect(sync, "Updated Deployment")
	equal(t, "selector", map[string]string{"app": "web", tenant: "a"}, live(o, deployment(o.app)).Spec.Selector.MatchLabels)
	o.settled(sync)
}

// addTenantOnCreate serves a webhook that adds a label to the selector and the pods of new Deployments.
func addTenantOnCreate(o *operator) {
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
		var d appsv1.Deployment
		if err := json.Unmarshal(r.Object.Raw, &d); err != nil {
			return admission.Denied(err.Error())
		}
		d.Spec.Selector.MatchLabels[tenant], d.Spec.Template.Labels[tenant] = "a", "a"
		edited, _ := json.Marshal(&d)
		return admission.PatchResponseFromRaw(r.Object.Raw, edited)
	})})
	o.t.Cleanup(server.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	cluster.Must(o.t, o.client.Create(o.ctx, &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: o.env.Namespace},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name:              "tenant.example.com",
			ClientConfig:      admissionv1.WebhookClientConfig{URL: &server.URL, CABundle: certificate},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"kubernetes.io/metadata.name": o.env.Namespace}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"deployments"}},
			}},
			SideEffects:             ptr.To(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
			TimeoutSeconds:          ptr.To[int32](30),
		}},
	}))
	eventually(o.t, "the webhook's label", "a", func() string {
		probe := deployment(o.app)
		cluster.Must(o.t, o.client.Create(o.ctx, probe, client.DryRunAll))
		return probe.Spec.Template.Labels[tenant]
	})
}

// assign does in one write what a queue such as Kueue does to admit a Job, if suspend is false.
func assign(o *operator, suspend bool) {
	o.patch("queue", job(o.app), `{"spec": {"suspend": %t, "template": {
		"metadata": {"labels": {"queue.example.com/podset": "main"}},
		"spec": {"nodeSelector": {"kubernetes.io/os": "linux"}, "tolerations": [{"key": "ours", "operator": "Exists"}, {"key": "spot", "operator": "Exists"}]}}}}`, suspend)
}

func TestQueueAdmitsAJob(t *testing.T) {
	for _, tt := range []struct{ name, image, condition, migrated string }{
		{"it succeeds", "web:1", "Ready", "web:1"},
		{"it fails", "web:crash", "Stalled", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			o := newOperator(t)
			o.patch("user", o.app, `{"spec": {"image": %q}}`, tt.image)
			o.expect(queueJob, "Created Job")
			o.settled(queueJob)
			o.until(queueJob, "Reconciling")

			assign(o, false)
			admitted := live(o, job(o.app))
			o.changes = nil
			o.until(queueJob, tt.condition)
			equal(t, "changes since the admission", 0, len(o.changes))
			o.settled(queueJob)
			equal(t, "the admitted spec", admitted.Spec, live(o, job(o.app)).Spec)
			equal(t, "status.migrated", tt.migrated, o.app.Status.Migrated)

			o.patch("user", o.app, `{"spec": {"image": "web:2"}}`)
			eventually(t, "the next Job's image", "web:2", func() string {
				cluster.Must(t, o.try(queueJob))
				next := job(&App{ObjectMeta: namedAfter(o.app)})
				o.exists(next)
				return next.Spec.Template.Spec.Containers[0].Image
			})
			next := live(o, job(o.app))
			equal(t, "the next Job is suspended", true, *next.Spec.Suspend)
			equal(t, "its node selector", nil, next.Spec.Template.Spec.NodeSelector)
		})
	}
}

func TestQueueEvictsAJob(t *testing.T) {
	o := newOperator(t)
	o.patch("user", o.app, `{"spec": {"image": "web:unready"}}`) // it never ends
	o.expect(queueJob, "Created Job")
	assign(o, true) // while it is suspended, the server would let us undo that
	o.settled(queueJob)
	assign(o, false)
	o.settled(queueJob)
	o.patch("queue", job(o.app), `{"spec": {"suspend": true}}`)
	o.settled(queueJob)
	equal(t, "suspended", true, *live(o, job(o.app)).Spec.Suspend)
}
