package readiness

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// endpoints judges a Service that is otherwise ready. It is not ready when there is an error.
func (e *inspector) endpoints(ctx context.Context, s *corev1.Service) (finding, error) {
	if s.Spec.Type == corev1.ServiceTypeExternalName {
		return finding{Status: service(s)}, nil
	}
	var list discoveryv1.EndpointSliceList
	if err := e.list(ctx, &list, client.InNamespace(s.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: s.Name}); err != nil {
		return finding{Status: Waiting(ReasonUnknown, "its endpoints cannot be read")}, fmt.Errorf("listing EndpointSlices: %w", err)
	}
	for i := range list.Items {
		slice := &list.Items[i]
		if ref := metav1.GetControllerOfNoCopy(slice); ref != nil && ref.Kind == serviceKind.Kind && ref.UID != s.UID {
			continue // left by an earlier Service of this name
		}
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) { // the API says to read nil as true
				return finding{Status: service(s)}, nil
			}
		}
	}
	return finding{Status: Waiting(ReasonNoEndpoints, "has no ready endpoint")}, nil
}
