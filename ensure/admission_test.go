package ensure_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	admissionreviewv1 "k8s.io/api/admission/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// This file gives a world what production clusters have: webhooks, policies and narrow roles.

// webhook serves a mutating webhook for creates and updates of probe's kind.
func (w *world) webhook(probe client.Object, mutate func(client.Object) error) {
	w.t.Helper()
	w.admit(probe, func(operation admissionreviewv1.Operation, obj client.Object) error {
		if operation == admissionreviewv1.Delete {
			return nil
		}
		return mutate(obj)
	})
}

func (w *world) webhookOn(only admissionreviewv1.Operation, probe client.Object, mutate func(client.Object) error) {
	w.t.Helper()
	w.admit(probe, func(operation admissionreviewv1.Operation, obj client.Object) error {
		if operation != only {
			return nil
		}
		return mutate(obj)
	})
}

// admit serves a webhook on loopback for the world's namespace, and returns once
// the API server calls it. A StatusError is answered as it is, and any other with 403.
func (w *world) admit(probe client.Object, mutate func(admissionreviewv1.Operation, client.Object) error) {
	w.t.Helper()
	var called atomic.Bool
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
		called.Store(true)
		obj, raw := blank(probe), r.Object.Raw
		if r.Operation == admissionreviewv1.Delete {
			raw = r.OldObject.Raw
		}
		if err := json.Unmarshal(raw, obj); err != nil {
			return admission.Denied(err.Error())
		}
		before, _ := json.Marshal(obj)
		var status *apierrors.StatusError
		if err := mutate(r.Operation, obj); errors.As(err, &status) {
			return admission.Response{AdmissionResponse: admissionreviewv1.AdmissionResponse{Result: &status.ErrStatus}}
		} else if err != nil {
			return admission.Denied(err.Error())
		}
		after, _ := json.Marshal(obj)
		return admission.PatchResponseFromRaw(before, after)
	})})
	w.t.Cleanup(server.Close)

	w.createForTest(&admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{GenerateName: w.Namespace},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "test.example.com",
			ClientConfig: admissionv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			NamespaceSelector:       w.namespaceSelector(),
			Rules:                   []admissionv1.RuleWithOperations{w.ruleFor(probe, admissionv1.Create, admissionv1.Update, admissionv1.Delete)},
			SideEffects:             ptr.To(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
			TimeoutSeconds:          ptr.To[int32](30),
		}},
	})
	cluster.Eventually(w.t, func() error {
		_ = w.admin.Create(w.ctx, w.here(probe), client.DryRunAll) // it may be denied
		if !called.Load() {
			return errors.New("the webhook is not called yet")
		}
		return nil
	})
}

func (w *world) createForTest(obj client.Object) {
	w.t.Helper()
	t := w.t
	must(t, w.admin.Create(w.ctx, obj))
	t.Cleanup(func() { must(t, w.admin.Delete(context.Background(), obj)) })
}

func (w *world) namespaceSelector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: w.Namespace}}
}

func (w *world) ruleFor(obj client.Object, operations ...admissionv1.OperationType) admissionv1.RuleWithOperations {
	resource, _ := meta.UnsafeGuessKindToResource(asUnstructured(w.t, obj).GroupVersionKind())
	return admissionv1.RuleWithOperations{
		Operations: operations,
		Rule:       admissionv1.Rule{APIGroups: []string{resource.Group}, APIVersions: []string{"*"}, Resources: []string{resource.Resource}},
	}
}

const freezeMessage = "is immutable, and cannot be changed during the release freeze"

// duringFreeze marks an object as one that the policy of freeze covers.
var duringFreeze = annotation("freeze", "on")

// freeze installs a policy that refuses the operator's updates of objects of a kind that are marked with duringFreeze.
func (w *world) freeze(kind client.Object) {
	w.t.Helper()
	rule := admissionv1.NamedRuleWithOperations{RuleWithOperations: w.ruleFor(kind, admissionv1.Update)}
	policy := w.createPolicyObject(&admissionv1.ValidatingAdmissionPolicy{Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{NamespaceSelector: w.namespaceSelector(), ResourceRules: []admissionv1.NamedRuleWithOperations{rule}},
		Validations: []admissionv1.Validation{{
			Expression: `!has(oldObject.metadata.annotations) || !("freeze" in oldObject.metadata.annotations) ||
				!has(request.options.fieldManager) || request.options.fieldManager != "` + manager + `"`,
			Message: freezeMessage,
		}},
	}})
	w.createPolicyObject(&admissionv1.ValidatingAdmissionPolicyBinding{Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: policy, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}})

	probe := w.createAs(editor, with(kind, named("freeze-probe"), duringFreeze), nil)
	cluster.Eventually(w.t, func() error {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"a":"b"}}}`))
		err := w.admin.Patch(w.ctx, with(probe), patch, client.DryRunAll, client.FieldOwner(manager))
		if !strings.Contains(fmt.Sprint(err), freezeMessage) {
			return fmt.Errorf("the policy is not enforced yet: %w", err)
		}
		return nil
	})
	must(w.t, w.admin.Delete(w.ctx, probe, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

// createPolicyObject returns the object's name. Kubernetes 1.29 has policies only in beta.
func (w *world) createPolicyObject(typed client.Object) string {
	w.t.Helper()
	obj := asUnstructured(w.t, typed)
	mapping, err := w.admin.RESTMapper().RESTMapping(obj.GroupVersionKind().GroupKind(), "v1", "v1beta1")
	must(w.t, err)
	obj.SetGroupVersionKind(mapping.GroupVersionKind)
	obj.SetGenerateName(w.Namespace)
	delete(obj.Object, "status")
	w.createForTest(obj)
	return obj.GetName()
}

// withRightsOn restarts the operator as a user with the basic rights on these kinds, and none of the optional ones.
func (w *world) withRightsOn(kinds ...client.Object) {
	w.t.Helper()
	w.withRights(nil, kinds...)
}

// withRights is withRightsOn with further rules.
func (w *world) withRights(rules []rbacv1.PolicyRule, kinds ...client.Object) {
	w.t.Helper()
	user := fmt.Sprint("operator-", names.Add(1))
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: user}, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"", "apps"}, Resources: []string{"configmaps/finalizers", "deployments/finalizers"}, Verbs: []string{"update"}},
	}}
	role.Rules = append(role.Rules, rules...)
	for _, kind := range kinds {
		rule := w.ruleFor(kind)
		role.Rules = append(role.Rules, rbacv1.PolicyRule{
			APIGroups: rule.APIGroups, Resources: rule.Resources, Verbs: []string{"get", "list", "watch", "create", "patch", "delete"},
		})
	}
	must(w.t, w.admin.Create(w.ctx, role))
	must(w.t, w.admin.Create(w.ctx, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: user},
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: user}, Subjects: []rbacv1.Subject{{Kind: "User", Name: user}},
	}))
	cluster.Eventually(w.t, func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               user,
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: w.Namespace, Verb: "update", Resource: "configmaps", Subresource: "finalizers"},
		}}
		must(w.t, w.admin.Create(w.ctx, review))
		if !review.Status.Allowed {
			return errors.New("the role is not in force yet")
		}
		return nil
	})
	config := rest.CopyConfig(w.Config)
	config.Impersonate.UserName = user
	w.connect(config)
}

// advisesNoLoss fails for an error that recommends a step which would delete data.
func advisesNoLoss(t *testing.T, err error) {
	t.Helper()
	if strings.Contains(fmt.Sprint(err), "Absent") {
		t.Errorf("error = %v, which advises a deletion", err)
	}
}
