package members

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// serviceCutOffFrom describes a Service that selects a workload's pods by a label which only its deferred template has, or returns "".
func (all Members) serviceCutOffFrom(id kubeio.Identity, workload *Member) string {
	if workload.deferred == nil || workload.Object == nil {
		return ""
	}
	wanted, running := podLabels(workload.deferred), podLabels(workload.Object)
	var names []string
	for other, m := range all {
		if other.Kind != "Service" || other.Namespace != id.Namespace || m.Object == nil {
			continue
		}
		service, err := kubeio.As[*corev1.Service](m.Object)
		if err == nil && labels.SelectorFromSet(service.Spec.Selector).Matches(wanted) && !labels.SelectorFromSet(service.Spec.Selector).Matches(running) {
			names = append(names, other.String())
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("%s: selects a label that the pods of %s get only with its deferred rollout; remove its annotation %s to start that",
		slices.Min(names), id, marks.DeferredAnnotation)
}

func podLabels(workload client.Object) labels.Set {
	content, _ := tree.Of(workload, nil) // it has been ensured
	set := labels.Set{}
	for _, label := range content.Get("spec", "template", "metadata", "labels").Items() {
		set[label.Name] = label.Text
	}
	return set
}
