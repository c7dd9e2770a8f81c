package readiness

import (
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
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
		return oneLine(kind.Kind + " " + namespace + "/" + obj.GetName() + separator + text)
	}
	return oneLine(kind.Kind + " " + obj.GetName() + separator + text)
}

// about names obj in the message of a status that is not ready.
func about(obj client.Object, s Status) Status {
	if !s.Ready() {
		s.Message = describeWith(obj, ": ", s.Message)
	}
	return s
}

// oneLine escapes what could break a line or steer a terminal. Text that it has escaped stays as it is.
func oneLine(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return controls.ReplaceAllStringFunc(text, func(control string) string { return strings.Trim(strconv.Quote(control), `"`) })
}

var controls = regexp.MustCompile(`[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]`)
