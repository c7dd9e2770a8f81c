package checksum

import (
	"strconv"
	"strings"

	"github.com/workloadkit/workloadkit/readiness"
)

// ReasonInputMissing is the reason of the status that a [MissingError] carries.
const ReasonInputMissing = "InputMissing"

// MissingError names every required object and key that does not exist.
//
// It wraps a [readiness.NotReadyError], so it is something to wait for and to
// show in a condition, not a failure to retry.
type MissingError struct {
	Namespace string
	// Inputs is sorted by kind and name.
	Inputs []MissingInput
}

// A MissingInput is an object that does not exist, or that lacks keys.
type MissingInput struct {
	// Kind is "Secret" or "ConfigMap".
	Kind string
	Name string
	// Exists is true if only keys are missing.
	Exists bool
	// Keys holds the required keys that are missing, sorted.
	Keys []string
}

func (e *MissingError) Error() string {
	parts := make([]string, 0, len(e.Inputs)+1)
	for _, in := range e.Inputs {
		parts = append(parts, describe(in.Kind, e.Namespace, in.Name)+" "+in.trouble())
	}
	return strings.Join(append(parts, "create what is missing, or drop the reference"), "; ")
}

// Unwrap returns a [readiness.NotReadyError] with the reason [ReasonInputMissing]
// and the text of e as its message.
func (e *MissingError) Unwrap() error {
	return readiness.Waiting(ReasonInputMissing, e.Error()).Err()
}

func (in MissingInput) trouble() string {
	quoted := make([]string, len(in.Keys))
	for i, key := range in.Keys {
		quoted[i] = strconv.Quote(key)
	}
	keys := "key "
	if len(quoted) > 1 {
		keys = "keys "
	}
	keys += strings.Join(quoted, ", ")

	switch {
	case in.Exists:
		return "lacks " + keys
	case len(in.Keys) > 0:
		return "not found (needs " + keys + ")"
	}
	return "not found"
}
