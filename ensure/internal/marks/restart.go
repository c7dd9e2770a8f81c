package marks

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Restart is the last pod of a StatefulSet that a process has set out to evict, and when.
type Restart struct {
	Pod types.UID
	At  time.Time
}

// RestartOf returns the zero value if the annotation is missing or malformed.
func RestartOf(set client.Object) Restart {
	at, pod, _ := strings.Cut(set.GetAnnotations()[RestartAnnotation], " ")
	parsed, _ := time.Parse(time.RFC3339Nano, at)
	return Restart{types.UID(pod), parsed}
}

func (r Restart) String() string { return r.At.UTC().Format(time.RFC3339Nano) + " " + string(r.Pod) }
