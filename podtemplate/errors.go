package podtemplate

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// A problemError is a fault at one place in a template. It may name keys, but
// never quotes a string's value: an env var can hold a password.
type problemError struct {
	path    string
	line    int // in a patch, or 0
	message string
}

func (p *problemError) Error() string {
	where := strings.TrimPrefix(p.path, ".")
	switch {
	case where == "" && p.line == 0:
		return p.message
	case where == "":
		where = fmt.Sprintf("line %d", p.line)
	case p.line != 0:
		where += fmt.Sprintf(" (line %d)", p.line)
	}
	return where + ": " + p.message
}

func problemAt(line int, format string, args ...any) error {
	return &problemError{line: line, message: fmt.Sprintf(format, args...)}
}

// within puts a step in front of err's path. Paths are built on the way out, so
// that a merge that succeeds does not pay for them.
func within(step string, err error) error {
	if p := (*problemError)(nil); errors.As(err, &p) {
		p.path = step + p.path
	}
	return err
}

// keyStep is the step to a list item whose key the input spells.
func keyStep(field, value string) string {
	if shown := printable(value); shown != value {
		return "[" + field + "=" + shown + "]"
	}
	return kube.ItemStep(kube.Match{Field: field, Value: value})
}

// nameStep is the step to a field or map key that the input spells.
func nameStep(name string) string {
	if shown := printable(name); shown != name {
		return "[" + shown + "]"
	}
	return kube.FieldStep(name)
}

// directiveStep is nameStep for a key that starts with $, which alone needs no quotes.
func directiveStep(key string) string {
	if printable(key) == key && kube.NameLength(key[1:]) == len(key[1:]) {
		return "." + key
	}
	return nameStep(key)
}

// printable makes a name from the input fit for a message: short, quoted if
// anything in it could be overlooked, and without what may be a value that ran
// into it, as in "name: PW=hunter2".
func printable(name string) string {
	const longest = 100
	shown := beforeSeparator(name[:min(len(name), longest)])
	if shown != name {
		return strconv.QuoteToASCII(shown) + "..."
	}
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return strconv.QuoteToASCII(name)
	}
	return name
}

// beforeSeparator cuts name at the first character that no name has, unless only
// spaces follow: those are the mistake, and have to be seen.
func beforeSeparator(name string) string {
	end := strings.IndexFunc(name, func(r rune) bool {
		return unicode.In(r, unicode.Space, unicode.Punct, unicode.Symbol) && !strings.ContainsRune("._/$-", r)
	})
	if end < 0 || strings.TrimSpace(name[end:]) == "" {
		return name
	}
	if _, err := netip.ParseAddr(name); err == nil { // the key of a host alias
		return name
	}
	return name[:end]
}
