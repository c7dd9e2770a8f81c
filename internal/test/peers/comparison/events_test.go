package comparison

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

// An event is one step of a history.
type event func(*history)

func reconcileFirst(h *history) {
	_, err := h.reconcile(h.desired(h.from))
	cluster.Must(h.t, err)
}

func byOldOperator(h *history) {
	obj := h.desired(h.from)
	cluster.Must(h.t, controllerutil.SetControllerReference(h.owner, obj, h.admin.Scheme()))
	cluster.Must(h.t, h.admin.Create(h.t.Context(), obj, client.FieldOwner(ways.OldOperator)))
}

func withoutOwner(h *history) {
	cluster.Must(h.t, h.admin.Create(h.t.Context(), h.desired(h.from), client.FieldOwner("kubectl-create")))
}

func byHand(c change) event       { return edit(ways.KubectlEdit, c) }
func byController(c change) event { return edit("another-controller", c) }

func edit(manager string, c change) event {
	return func(h *history) {
		cluster.Must(h.t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
			return h.admin.Update(h.t.Context(), changed(h.settle(), c), client.FieldOwner(manager))
		}))
		h.edits = append(h.edits, c)
	}
}

func install(rule admit) event {
	return func(h *history) { h.webhook.rules.Store(h.objectName, rule) }
}

func restore(h *history)          { restoreInto(h, h.env.Namespace) }
func restoreElsewhere(h *history) { restoreInto(h, h.elsewhere) }

// restoreInto does what a backup tool does. The owner comes back with a new UID,
// so the object comes back without its reference, and without what the old cluster allocated.
func restoreInto(h *history, namespace string) {
	backup := h.settle()
	cluster.Must(h.t, h.admin.Delete(h.t.Context(), backup, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	cluster.Must(h.t, h.admin.Delete(h.t.Context(), h.owner))
	h.owner = h.newOwner(h.t, namespace, h.owner.GetName())
	backup.SetNamespace(namespace)
	backup.SetUID("")
	backup.SetResourceVersion("")
	backup.SetOwnerReferences(nil)
	backup.SetManagedFields(nil)
	service, isService := backup.(*corev1.Service)
	if isService {
		service.Spec.ClusterIP, service.Spec.ClusterIPs = "", nil
		service.Spec.Ports[0].NodePort = 0
	}
	cluster.Must(h.t, h.admin.Create(h.t.Context(), backup, client.FieldOwner(ways.BackupTool)))
}

// restoreWithManagers puts the managedFields back by a patch, since a create records its own.
func restoreWithManagers(h *history) {
	entries := h.settle().GetManagedFields()
	restore(h)
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"managedFields": entries}})
	cluster.Must(h.t, err)
	cluster.Must(h.t, h.admin.Patch(h.t.Context(), h.settle(), client.RawPatch(types.MergePatchType, patch)))
}
