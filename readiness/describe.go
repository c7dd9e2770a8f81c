package readiness

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// describe returns "Kind namespace/name", or "Kind name" without a namespace.
func describe(obj client.Object) string { return describeWith(obj, "", "") }

// describeWith adds text to the description, in one allocation for all.
func describeWith(obj client.Object, separator, text string) string {
	kind, _ := kube.KindWithoutScheme(obj)
	if kind.Kind == "" {
		kind.Kind = "Object"
	}
	if namespace := obj.GetNamespace(); namespace != "" {
		return wayout.OneLine(kind.Kind + " " + namespace + "/" + obj.GetName() + separator + text)
	}
	return wayout.OneLine(kind.Kind + " " + obj.GetName() + separator + text)
}

// about names obj in the message of a status that is not ready.
func about(obj client.Object, s Status) Status {
	if !s.Ready() {
		s.Message = describeWith(obj, ": ", s.Message)
	}
	return s
}
