package plan

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
)

// immutableFields returns the immutable fields that differ from the intent, and
// those of them that the write is certain to change.
func (l *leftovers) immutableFields() (differing, certain []string) {
	for _, rule := range l.intent.rules.Immutable {
		if !rule.AppliesTo(l.live.root) || !l.differs(rule) {
			continue
		}
		differing = append(differing, rule.Path.String())
		if rule.Certain != nil {
			certain = append(certain, rule.Path.String())
		}
	}
	return differing, certain
}

func (l *leftovers) differs(rule kinds.Immutable) bool {
	if rule.Certain != nil {
		return !l.intent.ignores(rule.Path) && rule.Certain(l.intent.managed, l.live.root)
	}
	want, live := rule.Path.First(l.want), rule.Path.First(l.live.root)
	if l.removesAny(live) || !live.Contains(want) {
		return true
	}
	if want == nil || !rule.Exact {
		return false
	}
	// A selector that loses a label: the apply replaces it whole, so no single field is marked for removal.
	isReplaced := l.live.isAtomic(live) || l.live.lacksManagedFields()
	return isReplaced && !want.Contains(live)
}

var (
	// The ways in which the API server's validation says so.
	immutability = regexp.MustCompile(`(?i)immutable|may not (change|be changed|be updated)|cannot (change|be changed)|updates to .* are forbidden`)
	quotedValue  = regexp.MustCompile(`"(\\.|[^"\\])*"`)
)

// Refused returns the immutable fields among the causes for which the server
// called the write invalid. It returns none if it is invalid for other reasons only.
func (d Decision) Refused(causes []metav1.StatusCause) []string {
	var named []string
	for _, cause := range causes {
		// A pin to the UID of an object that has been replaced is refused in the same words.
		if !strings.HasPrefix(cause.Field, "metadata.") && immutability.MatchString(quotedValue.ReplaceAllString(cause.Message, "")) {
			named = append(named, cause.Field)
		}
	}
	if len(named) == 0 {
		return nil
	}
	// The server often blames no more than "spec".
	if len(d.ImmutableFields) > 0 {
		return d.ImmutableFields
	}
	slices.Sort(named)
	return slices.Compact(named)
}
