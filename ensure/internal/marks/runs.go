package marks

import (
	"encoding/json"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const runsPrefix = "workloadkit/once-"

// RunsAnnotation returns the annotation in which an owner has the [Runs] of a Job. namespace is
// empty for a Job beside its owner, so that the record survives a restore into another.
func RunsAnnotation(namespace, job string) string { return runsPrefix + nameHash(namespace+"/"+job) }

// IsRunsAnnotation reports whether a name is one of RunsAnnotation's.
func IsRunsAnnotation(name string) bool { return strings.HasPrefix(name, runsPrefix) }

// Runs is what is known of the runs of a Job under Once.
type Runs struct {
	// Done is the last key that has succeeded.
	Done string `json:"done,omitempty"`
	// Started is the key of a run that may succeed, or may have.
	Started string `json:"started,omitempty"`
}

// RunsOf returns the zero value if the owner lacks the annotation.
func RunsOf(owner client.Object, annotation string) (runs Runs, _ error) {
	if text := owner.GetAnnotations()[annotation]; text != "" && json.Unmarshal([]byte(text), &runs) != nil {
		return Runs{}, fmt.Errorf("its owner's annotation %s is malformed; give it the form %s", annotation, Runs{Done: "key"})
	}
	return runs, nil
}

func (r Runs) String() string {
	text, _ := json.Marshal(r) // two strings
	return string(text)
}
