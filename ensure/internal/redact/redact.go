// Package redact strikes the values of Secrets out of messages.
package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// The server and its webhooks echo what they refuse: quoted, as JSON within JSON,
// in a URL, or cut short. So a message is searched as it is and with its escapes
// undone, and for any long enough piece of a value.

const (
	// minSecretLength is the shortest value to be struck out. Shorter ones occur in
	// any message, and striking them out would show what they are.
	minSecretLength = 4
	// pieceLength is how much of a longer value is struck out wherever it occurs.
	pieceLength = 12
)

// A Redactor knows the pieces of confidential values, by their length.
type Redactor map[int]sets.Set[string]

// credential finds a short password inside a longer value, such as a URL or a config file.
var credential = regexp.MustCompile(`://[^:/@\s]*:([^@\s]+)@|(?i:password|passwd|pwd|token|secret|key)["']?\s*[=:]\s*["']?([^\s"';&,]+)`)

// newRedactor takes values as they are sent, which for a Secret's data is in base64.
func newRedactor(values []string) Redactor {
	r := Redactor{}
	for _, value := range values {
		r.add(value)
		r.add(base64.StdEncoding.EncodeToString([]byte(value))) // as stringData is sent
		decoded, err := base64.StdEncoding.DecodeString(value)
		if err != nil || len(decoded) < minSecretLength {
			continue
		}
		r.add(strings.TrimRight(value, "="))
		r.add(string(decoded))
		r.add(strings.TrimSpace(string(decoded)))
		for _, match := range credential.FindAllSubmatch(decoded, -1) {
			r.add(string(match[1]) + string(match[2]))
		}
		start := decoded[:min(len(decoded), 256)]
		r.add(hex.EncodeToString(start))
		r.add(strings.Trim(fmt.Sprintf("%d", start), "[]")) // as Go prints a []byte
	}
	return r
}

func (r Redactor) add(text string) {
	length := min(len(text), pieceLength)
	if length < minSecretLength {
		return
	}
	if r[length] == nil {
		r[length] = sets.New[string]()
	}
	for start := 0; start+length <= len(text); start++ {
		r[length].Insert(text[start : start+length])
	}
}

// A reading is a message with some escapes undone.
type reading struct {
	text   string
	origin []int // for each byte of text, and for its end, the offset in the message
}

// objectDump is how the server quotes all of an object that it cannot read after a patch.
var objectDump = regexp.MustCompile(`Invalid value: "\{(\\.|[^"\\])*": `)

// Text returns a message with the values struck out.
func (r Redactor) Text(message string) string {
	if len(r) == 0 {
		return message
	}
	message = objectDump.ReplaceAllString(message, "")
	plain := reading{text: message, origin: make([]int, len(message)+1)}
	for i := range plain.origin {
		plain.origin[i] = i
	}
	once := plain.unescape(backslashEscape, unquote)
	twice := once.unescape(backslashEscape, unquote)
	readings := []reading{
		plain, once, twice, twice.unescape(backslashEscape, unquote),
		plain.unescape(urlEscape, unescapeURL), plain.unescape(htmlEscape, html.UnescapeString),
	}

	struck := make([]bool, len(message))
	for _, reading := range readings {
		for length, pieces := range r {
			for start := 0; start+length <= len(reading.text); start++ {
				if !pieces.Has(reading.text[start : start+length]) {
					continue
				}
				for i := reading.origin[start]; i < reading.origin[start+length]; i++ {
					struck[i] = true
				}
			}
		}
	}

	var clean strings.Builder
	for i := range len(message) {
		switch {
		case !struck[i]:
			clean.WriteByte(message[i])
		case i == 0 || !struck[i-1]:
			clean.WriteString("<redacted>")
		}
	}
	return clean.String()
}

var (
	backslashEscape = regexp.MustCompile(`(\\u[[:xdigit:]]{4})+|\\U[[:xdigit:]]{8}|\\x[[:xdigit:]]{2}|\\.`)
	urlEscape       = regexp.MustCompile(`%[[:xdigit:]]{2}|\+`)
	htmlEscape      = regexp.MustCompile(`&#?\w+;`)
)

func (r reading) unescape(escape *regexp.Regexp, decode func(string) string) reading {
	var text strings.Builder
	var origin []int
	done := 0
	for _, match := range escape.FindAllStringIndex(r.text, -1) {
		decoded := decode(r.text[match[0]:match[1]])
		text.WriteString(r.text[done:match[0]] + decoded)
		origin = append(origin, r.origin[done:match[0]]...)
		origin = append(origin, slices.Repeat(r.origin[match[0]:match[0]+1], len(decoded))...)
		done = match[1]
	}
	text.WriteString(r.text[done:])
	return reading{text.String(), append(origin, r.origin[done:]...)}
}

// unquote reads an escape of JSON, of Go, or of a shell.
func unquote(escape string) string {
	var decoded string
	if json.Unmarshal([]byte(`"`+escape+`"`), &decoded) == nil {
		return decoded
	}
	decoded, err := strconv.Unquote(`"` + escape + `"`)
	if err != nil {
		return escape[1:]
	}
	return decoded
}

func unescapeURL(escape string) string {
	decoded, _ := url.QueryUnescape(escape) // the pattern matches only valid ones
	return decoded
}
