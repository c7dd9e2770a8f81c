package wayout

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Quote returns a name as it is or, if it has a character that could forge a line or drive a terminal, in Go's quotes.
func Quote(name string) string {
	if isPlain(name) {
		return name
	}
	return strconv.Quote(name)
}

// OneLine returns a message with such characters escaped.
func OneLine(message string) string {
	if isPlain(message) {
		return message
	}
	var line strings.Builder
	for _, r := range message {
		if strconv.IsGraphic(r) {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return line.String()
}

func isPlain(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) })
}
