package podtemplate

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

var (
	// YAML in braces has keys without quotes, and is not meant as JSON.
	startsAsJSON  = regexp.MustCompile(`^\{\s*["/]`)
	jsonCharacter = regexp.MustCompile(`^invalid character '.+?' (in literal .*)?`)

	// These match a line.
	oddIndent      = regexp.MustCompile("^ *[\t\u00a0]")
	dashThenText   = regexp.MustCompile(`^ *-[^\s-]|^ *--[^\s-]`)
	colonThenText  = regexp.MustCompile(`^ *(- +)?([\w./$-]+):([^\s/]|/[^/]|/$)`)
	colonInValue   = regexp.MustCompile(`^[ -]*[\w./$-]+: +[^\s"'\[{#][^#]*:( |$)`)
	blankOrComment = regexp.MustCompile(`^\s*(#|$)`)
)

// syntaxProblem explains a patch that the YAML parser refuses. It never quotes the
// patch: once the syntax is broken, any part of it may be a value.
func syntaxProblem(text []byte, f failure) error {
	start := bytes.TrimSpace(text)
	var jsonError *json.SyntaxError
	switch {
	case strings.Contains(f.cause, "max depth"):
		return tooDeep(f.line)
	case strings.Contains(f.cause, "unknown anchor"):
		// The parser's message quotes what may be a password that starts with a star.
		return problemAt(f.line, "an alias has no anchor before it; define the anchor first, or quote a value that starts with *")
	case strings.Contains(f.cause, "incompatible YAML document"):
		return problemAt(f.line, "asks for a YAML version other than 1.1; remove the %%YAML line")
	case strings.Contains(f.cause, "control characters"):
		return problemAt(f.line, "has a control character; remove it, or write it as an escape in double quotes")
	case bytes.HasPrefix(start, []byte("```")):
		return problemAt(0, "starts with a Markdown fence; remove the lines with ```")
	case bytes.HasPrefix(start, []byte("//")), bytes.HasPrefix(start, []byte("/*")):
		return problemAt(0, "starts with a comment that neither JSON nor YAML has; remove it, or begin it with #")
	case startsAsJSON.Match(start) && errors.As(json.Unmarshal(text, new(json.RawMessage)), &jsonError):
		cause := strings.TrimSpace(jsonCharacter.ReplaceAllString(jsonError.Error(), "unexpected text "))
		return problemAt(lineOf(text, int(jsonError.Offset)-1), "is not valid JSON: %s; check the commas, quotes and brackets", cause)
	}

	plain := lineEnds.Replace(string(text))
	if err := findUnclosed(plain, f.line); err != nil {
		return err
	}
	return lineProblem(strings.Split(plain, "\n"), f)
}

// lineProblem finds the typing mistake at or just before the parser's failure.
func lineProblem(lines []string, f failure) error {
	at := f.line
	lacksColon := strings.Contains(f.cause, "could not find expected ':'")
	if lacksColon {
		at = f.begun // the parser notices only on the next line
	}
	if at < 1 || at > len(lines) {
		return problemAt(0, "is not valid YAML: %s; check the indentation and quotes", f.cause)
	}

	// "-name: a" and "name:a" are valid as the start of a text, which then runs on
	// until the next line's colon.
	strayColon := strings.Contains(f.cause, "mapping values are not allowed")
	suspects := []int{at}
	if strayColon {
		suspects = append(suspects, lineBefore(lines, at))
	}
	inBrackets := strings.Contains(f.cause, "expected ','")
	for _, n := range suspects {
		switch line := lines[n-1]; {
		case oddIndent.MatchString(line) && !inBrackets:
			return problemAt(n, "is indented with a tab or a no-break space; use plain spaces")
		case strings.Contains(line, colonAndNoBreakSpace):
			return noBreakSpace(n)
		case dashThenText.MatchString(line):
			return noSpaceAfterDash(n)
		case lacksSpaceAfterColon(line):
			return noSpaceAfterColon(n)
		case strayColon && colonInValue.MatchString(line):
			return problemAt(n, "is not valid YAML: it has a second colon; quote a value that holds one, or give each key its own line")
		}
	}

	switch {
	case lacksColon:
		return problemAt(at, `is not valid YAML: it has no key; write it as "key: value", or indent it if it continues a value`)
	case inBrackets:
		return problemAt(at, "is not valid YAML: %s; check the commas, and the space after each colon, on this line and the one before", f.cause)
	case strayColon, strings.Contains(f.cause, "expected key"), strings.Contains(f.cause, "'-' indicator"):
		return problemAt(at, "is not valid YAML: it does not line up with the lines above, or has text after its value; "+
			"indent the keys of one object, and the dashes of one list, alike")
	}
	return problemAt(at, "is not valid YAML: %s; check the indentation and quotes", f.cause)
}

// lacksSpaceAfterColon reports whether text starts like "value:a". A URL does not,
// nor does an item such as "- db:5432", which can be an argument.
func lacksSpaceAfterColon(text string) bool {
	m := colonThenText.FindStringSubmatch(text)
	if m == nil {
		return false
	}
	dash, key := m[1], m[2]
	return dash == "" || isFieldName(key)
}

// lineBefore returns the nearest line above n that has content, or n if there is none.
func lineBefore(lines []string, n int) int {
	for before := n - 1; before >= 1; before-- {
		if !blankOrComment.MatchString(lines[before-1]) {
			return before
		}
	}
	return n
}

// colonAndNoBreakSpace comes with text copied from a web page, and ends no key.
const colonAndNoBreakSpace = ":\u00a0"

func noBreakSpace(line int) error {
	return problemAt(line, "has a no-break space after a colon; use a plain space")
}

func noSpaceAfterDash(line int) error {
	return problemAt(line, `a space is missing after the dash; start each item of a list with "- "`)
}

func noSpaceAfterColon(line int) error {
	return problemAt(line, `a space is missing after the colon; write it as "key: value"`)
}
