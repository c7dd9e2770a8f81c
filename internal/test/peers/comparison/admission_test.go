package comparison

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

// historyLabel tells the webhook which history an object is part of. Its name would
// not, as a dry run of a create uses another.
const historyLabel = "example.com/history"

// An admit changes an object that is being written, or refuses it with an error.
type admit func(obj client.Object, creating bool) error

func allow(client.Object, bool) error { return nil }

func always(c change) admit {
	return func(obj client.Object, _ bool) error {
		c(obj)
		return nil
	}
}

func onCreate(c change) admit {
	return func(obj client.Object, creating bool) error {
		if creating {
			c(obj)
		}
		return nil
	}
}

func forbidImage(name string) admit {
	return func(obj client.Object, _ bool) error {
		if obj.(*appsv1.Deployment).Spec.Template.Spec.Containers[0].Image == name {
			return fmt.Errorf("the image %s is forbidden", name)
		}
		return nil
	}
}

var (
	mirror = app(func(c *corev1.Container) { c.Image = "mirror/" + strings.TrimPrefix(c.Image, "mirror/") })

	injectOnce = on(func(d *appsv1.Deployment) {
		if len(d.Spec.Template.Spec.Containers) == 1 {
			sidecar(d)
		}
	})

	regionFromID = on(func(w *fixture.Widget) {
		if w.Spec.Region == "" {
			w.Spec.Region = "region-" + w.Spec.ID
		}
	})
)

// A webhook serves all histories. One gets a new rule by an entry in the map,
// which holds at once, where the API server would notice a new registration some time later.
type webhook struct {
	rules sync.Map // from the value of historyLabel to an admit
}

var decoder = serializer.NewCodecFactory(fixture.Scheme).UniversalDeserializer()

func (w *webhook) Handle(_ context.Context, request admission.Request) admission.Response {
	decoded, _, err := decoder.Decode(request.Object.Raw, nil, nil)
	if err != nil {
		return admission.Denied(err.Error())
	}
	obj := decoded.(client.Object)
	rule, found := w.rules.Load(obj.GetLabels()[historyLabel])
	if !found {
		return admission.Allowed("")
	}
	before, beforeErr := json.Marshal(obj)
	refusal := rule.(admit)(obj, request.Operation == admissionv1.Create)
	after, afterErr := json.Marshal(obj)
	if err := errors.Join(beforeErr, refusal, afterErr); err != nil {
		return admission.Denied(err.Error())
	}
	return admission.PatchResponseFromRaw(before, after)
}

// serveWebhook listens on loopback, and returns once the API server calls it.
func serveWebhook(t *testing.T, env *cluster.Env) *webhook {
	w := &webhook{}
	server := httptest.NewTLSServer(&admission.Webhook{Handler: w})
	t.Cleanup(server.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	registration := &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: env.Namespace},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name:              "histories.example.com",
			ClientConfig:      registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: certificate},
			NamespaceSelector: metav1.SetAsLabelSelector(map[string]string{corev1.LabelMetadataName: env.Namespace}),
			ObjectSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: historyLabel, Operator: metav1.LabelSelectorOpExists},
			}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"v1"}, Resources: []string{"deployments", "jobs", "widgets"}},
			}},
			AdmissionReviewVersions: []string{"v1"},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			TimeoutSeconds:          new(int32(30)),
		}},
	}
	cluster.Must(t, env.Client.Create(t.Context(), registration))
	t.Cleanup(func() { cluster.Must(t, env.Client.Delete(context.Background(), registration)) })

	w.rules.Store("probe", forbidImage("web:1"))
	probe := deployment()
	probe.SetNamespace(env.Namespace)
	probe.SetName("probe")
	probe.SetLabels(map[string]string{historyLabel: "probe"})
	cluster.Eventually(t, func() error {
		err := env.Client.Create(t.Context(), changed(probe), client.DryRunAll)
		if !strings.Contains(fmt.Sprint(err), "web:1 is forbidden") {
			return errors.Join(errors.New("the webhook is not called yet"), err)
		}
		return nil
	})
	return w
}
