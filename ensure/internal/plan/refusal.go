package plan

import (
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// A Refusal is the causes for which the server refused an update as one of immutable fields. The zero value has none.
type Refusal struct {
	causes    []metav1.StatusCause
	byWebhook bool
}

var (
	// The server's own validation answers `Job.batch "web" is invalid: ...`. It puts
	// other words in front of whatever an admission policy or a webhook says.
	byValidation = regexp.MustCompile(`^\S* "[^"]*" is invalid`)
	// The ways in which that validation says so.
	validationWords = regexp.MustCompile(`(?i)immutable|may not (change|be changed|be updated|add or remove)|cannot (change|be changed)|updates to .* are forbidden|only be modified in tandem`)
	// A schema's rule without a message is quoted. One such as self >= oldSelf allows some changes, and does not count.
	equalityRule = regexp.MustCompile(`failed rule: (self[\w.]* *== *oldSelf[\w.]*|oldSelf[\w.]* *== *self[\w.]*) *$`)
	// A webhook may refuse any change for a while, and so must use the very word.
	webhookWords = regexp.MustCompile(`(?i)immutable`)
	quotedValue  = regexp.MustCompile(`"(\\.|[^"\\])*"`)
)

// ReadRefusal reports whether a status says that an update would change immutable fields.
//
// Admission cannot make a field of a built-in kind immutable. A policy that
// forbids changes during a freeze is there to be obeyed, not to be got round by a deletion.
func (i *Intent) ReadRefusal(status metav1.Status) (Refusal, bool) {
	if status.Reason != metav1.StatusReasonInvalid || status.Details == nil {
		return Refusal{}, false
	}
	refusal, words := Refusal{}, validationWords
	if !byValidation.MatchString(status.Message) {
		refusal.byWebhook, words = true, webhookWords
	}
	if refusal.byWebhook && i.IsBuiltIn() {
		return Refusal{}, false
	}
	for _, cause := range status.Details.Causes {
		// A policy names no field. A pin to the UID of an object that has been
		// replaced is refused in the same words as an immutable field.
		if cause.Field == "" || strings.HasPrefix(cause.Field, "metadata.") {
			continue
		}
		message, _, _ := strings.Cut(cause.Message, "\n") // a diff may follow
		if words.MatchString(quotedValue.ReplaceAllString(message, "")) || equalityRule.MatchString(message) {
			cause.Message = message
			refusal.causes = append(refusal.causes, cause)
		}
	}
	return refusal, len(refusal.causes) > 0
}

// paths returns the fields that the causes name. The server counts list items,
// in an order that need not be ours, so a path ends at the first list.
func (r Refusal) paths() (paths []tree.Path) {
	for _, cause := range r.causes {
		field, _, _ := strings.Cut(cause.Field, "[")
		path, err := tree.ParsePath(field)
		if err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// maxWords is more than a cause takes, unless it prints a whole struct.
const maxWords = 300

// Words returns what the server said, without the dump of a large value. That
// can hold memory addresses, and would make a condition's message differ each time.
func (r Refusal) Words() string {
	var parts []string
	for _, cause := range r.causes {
		message := cause.Message
		isDump := len(message) > maxWords || strings.Contains(message, "{")
		if isDump && strings.HasPrefix(message, "Invalid value: ") {
			beforeRule, _, _ := strings.Cut(message, "failed rule: ")
			message = message[strings.LastIndex(beforeRule, ": ")+len(": "):]
		}
		parts = append(parts, cause.Field+": "+message)
	}
	return strings.Join(parts, ", ")
}
