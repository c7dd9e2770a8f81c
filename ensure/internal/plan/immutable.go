package plan

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Immutable returns the immutable fields that the write is certain to change.
//
// For most fields only the server can tell, since defaults and webhooks also
// make a live value differ from the desired one; see Refused. A fake client
// has neither and refuses nothing, so there the table alone decides.
func (p *Plan) Immutable() []string {
	isFake := p.object.GetUID() == ""
	return p.immutable(func(rule kinds.Immutable) bool { return rule.Certain != nil || isFake })
}

func (p *Plan) immutable(consider func(kinds.Immutable) bool) (fields []string) {
	for _, rule := range p.intent.kind.Immutable {
		if consider(rule) && (rule.When == nil || rule.When(p.live)) && p.changes(rule) {
			fields = append(fields, rule.Path.String())
		}
	}
	return fields
}

func (p *Plan) changes(rule kinds.Immutable) bool {
	if rule.Certain != nil {
		return !p.ignores(rule.Path) && rule.Certain(p.intent.managed, p.live)
	}
	want, live := only(rule.Path.Select(p.want)), only(rule.Path.Select(p.live))
	return live.Any(goes) || !live.Shows(want) || rule.Exact && want != nil && (live.Atomic() || p.blind()) && !want.Shows(live)
}

// ignores reports whether the caller ignores the field or something around it.
func (p *Plan) ignores(path tree.Path) bool {
	return p.intent.CreateOnly || slices.ContainsFunc(p.intent.Ignore, func(ignored tree.Path) bool {
		return len(ignored) <= len(path) && ignored.String() == path[:len(ignored)].String()
	})
}

func only(nodes []*tree.Node) *tree.Node {
	if len(nodes) == 0 {
		return nil
	}
	return nodes[0]
}

var (
	// The ways in which the API server's validation says so.
	immutability = regexp.MustCompile(`(?i)immutable|may not (change|be changed|be updated)|cannot (change|be changed)|updates to .* are forbidden`)
	quotedValue  = regexp.MustCompile(`"(\\.|[^"\\])*"`)
)

// Refused returns the immutable fields among the causes for which the server
// called the write invalid. It returns none if it is invalid for other reasons only.
func (p *Plan) Refused(causes []metav1.StatusCause) []string {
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
	if known := p.immutable(func(kinds.Immutable) bool { return true }); len(known) > 0 {
		return known
	}
	slices.Sort(named)
	return slices.Compact(named)
}
