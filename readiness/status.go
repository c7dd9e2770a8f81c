package readiness

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/internal/wayout"
)

// State is the verdict of a [Status].
type State int

const (
	// Progressing means not ready, with no sign that waiting is in vain.
	Progressing State = iota
	// Ready means that the current generation has taken effect.
	Ready
	// Failed means not ready until something is changed. That need not be the
	// object itself: Kubernetes keeps trying, and may find a missing Secret later.
	Failed
)

// String returns the name of the state.
func (s State) String() string {
	if names := []string{"Progressing", "Ready", "Failed"}; s >= 0 && int(s) < len(names) {
		return names[s]
	}
	return fmt.Sprintf("State(%d)", int(s))
}

// Status says whether something is ready, and why not. The zero value is not ready.
type Status struct {
	State State
	// Reason is a CamelCase word for programs, such as [ReasonRollingOut].
	Reason string
	// Message is one line for people. This package puts no times or retry counts in
	// it, so storing it in a condition does not cause another reconcile.
	Message string
}

// Waiting returns a Progressing status, for a wait of the caller's own. It escapes control characters in the message.
func Waiting(reason, message string) Status { return newStatus(Progressing, reason, message) }

func ready(message string) Status { return newStatus(Ready, ReasonReady, message) }

func failed(reason, message string) Status { return newStatus(Failed, reason, message) }

func newStatus(state State, reason, message string) Status {
	return Status{State: state, Reason: reason, Message: wayout.OneLine(message)}
}

// Ready reports whether the state is [Ready].
func (s Status) Ready() bool { return s.State == Ready }

// Err returns nil when s is ready, and otherwise a [*NotReadyError] that carries s.
func (s Status) Err() error {
	if s.Ready() {
		return nil
	}
	return &NotReadyError{Status: s}
}

// NotReadyError is a [Status] that travels as an error.
type NotReadyError struct {
	Status Status
}

// Error returns the status's message.
func (e *NotReadyError) Error() string {
	if e.Status.Message != "" {
		return e.Status.Message
	}
	return "not ready: " + e.Status.validReason()
}

// The API's limits for a metav1.Condition.
const (
	maxReasonBytes  = 1024
	maxMessageBytes = 32 * 1024
)

// Condition returns s as a condition that is True when s is ready and False
// otherwise. The reason and message are cut down to what the API accepts.
//
// LastTransitionTime is the present. Store the condition with
// meta.SetStatusCondition, which keeps the earlier time unless the status flips.
func (s Status) Condition(conditionType string, generation int64) metav1.Condition {
	status := metav1.ConditionFalse
	if s.Ready() {
		status = metav1.ConditionTrue
	}
	return metav1.Condition{
		Type:               conditionType,
		Status:             status,
		ObservedGeneration: max(generation, 0),
		LastTransitionTime: metav1.Now().Rfc3339Copy(),
		Reason:             s.validReason(),
		Message:            truncate(s.Message, maxMessageBytes),
	}
}

// notInReason matches what the API forbids at the start of a reason, and inside it.
var notInReason = regexp.MustCompile(`^[^A-Za-z]+|[^A-Za-z0-9_,:]+`)

// validReason drops from the reason what the API forbids, so that
// "waiting for db" becomes "waitingForDb".
func (s Status) validReason() string {
	if s.Reason == ReasonReady {
		return s.Reason // on every reconcile at rest
	}
	var reason string
	for _, word := range notInReason.Split(s.Reason, -1) {
		if reason != "" && word != "" {
			word = strings.ToUpper(word[:1]) + word[1:]
		}
		reason += word
	}
	reason = strings.TrimRight(reason[:min(len(reason), maxReasonBytes)], ",:")
	return cmp.Or(reason, map[State]string{Ready: ReasonReady, Failed: ReasonFailed}[s.State], ReasonProgressing)
}

// truncate returns valid UTF-8 of at most limit bytes. The server would replace
// invalid bytes, and the stored message would then never equal a fresh one.
func truncate(text string, limit int) string {
	const ellipsis = "..."
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

// How much of its arguments' messages All keeps.
const (
	maxListed      = 5
	maxListedBytes = 4096
)

// All combines statuses. It is Ready when there is at least one and all are,
// Failed when any is, and otherwise Progressing.
//
// The message lists up to five of those that are not ready, failures first and
// crashing containers next, and counts the rest. The reason is that of the first
// one listed. The order of the arguments makes no difference.
func All(statuses ...Status) Status {
	switch len(statuses) {
	case 0:
		return Waiting(ReasonUnknown, "there is nothing to judge yet")
	case 1:
		return statuses[0]
	}
	pending := notReady(statuses)
	if len(pending) == 0 {
		return allReady(statuses)
	}
	return summarize(pending, maxListed)
}

// allReady passes on the one kind of Ready message that asks something of its reader.
func allReady(statuses []Status) Status {
	var notes []Status
	for _, s := range statuses {
		if strings.HasSuffix(s.Message, awaitDeletion) {
			notes = append(notes, s)
		}
	}
	if len(notes) == 0 {
		return ready("everything is ready")
	}
	slices.SortFunc(notes, func(a, b Status) int { return cmp.Compare(a.Message, b.Message) })
	return ready(summarize(slices.Compact(notes), maxListed).Message)
}

// notReady returns the distinct statuses that are not ready, failures first.
func notReady(statuses []Status) []Status {
	var pending []Status
	for _, s := range statuses {
		if !s.Ready() {
			pending = append(pending, s)
		}
	}
	slices.SortFunc(pending, func(a, b Status) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()),
			cmp.Compare(a.Message, b.Message), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.State, b.State))
	})
	return slices.Compact(pending)
}

// rank orders statuses that are not ready. A crash is Failed and Progressing by
// turns as the container is restarted, which must not reorder a message.
func (s Status) rank() int {
	switch {
	case isCrash(s.Reason):
		return 1
	case s.State == Failed:
		return 0
	}
	return 2
}

// summarize returns the first status, Failed if any is, with the messages of the first few.
func summarize(statuses []Status, few int) Status {
	var messages []string
	for _, s := range statuses[:min(len(statuses), few)] {
		if s.Message != "" {
			messages = append(messages, truncate(s.Message, maxListedBytes))
		}
	}
	all := statuses[0]
	all.Message = strings.Join(messages, "; ")
	if more := len(statuses) - few; more > 0 {
		all.Message += fmt.Sprintf("; and %d more", more)
	}
	if slices.ContainsFunc(statuses, func(s Status) bool { return s.State == Failed }) {
		all.State = Failed
	}
	return all
}
