package podtemplate

import (
	"regexp"
	"strings"
)

// findUnclosed reports a quote or bracket that opens no later than lastLine and is
// never closed. The YAML parser cannot: it takes the next value's opening quote
// for the closing one, and fails there. Lines in text end in line feeds.
func findUnclosed(text string, lastLine int) error {
	s := delimiterScanner{text: text, line: 1, lastLine: lastLine}
	for s.at < len(text) {
		if s.line > lastLine && len(s.open) == 0 {
			return nil
		}
		if err := s.next(); err != nil {
			return err
		}
	}
	return s.unclosedBracket()
}

// A delimiterScanner knows just enough YAML to tell quotes and brackets from the
// same characters in comments and in text.
type delimiterScanner struct {
	text     string
	at       int
	line     int
	lastLine int
	keyStart int  // the offset of the latest key or dash that began a line's content
	inText   bool // within a value that has no quotes
	open     []bracket
}

type bracket struct {
	char byte
	line int
}

var afterQuote = regexp.MustCompile(`^[ \t]*([\n#,:\]}]|$)`)

func (s *delimiterScanner) next() error {
	c := s.text[s.at]
	inBrackets := len(s.open) > 0
	switch {
	case c == '\n':
		s.line++
		s.inText = false
	case c == ' ', c == '\t':
	case c == '#' && s.isBlank(s.at-1):
		s.at = s.endOfLine(s.at) - 1
	case c == ':' && s.isBlank(s.at+1), c == ':' && !s.inText, c == ',' && inBrackets:
		s.inText = false
	case c == ']' && inBrackets, c == '}' && inBrackets:
		if closers[s.open[len(s.open)-1].char] != c {
			s.at = len(s.text)
			return nil // the bracket is still open at the end, and reported there
		}
		s.open, s.inText = s.open[:len(s.open)-1], false
	case s.inText:
	case c == '[', c == '{':
		s.open = append(s.open, bracket{c, s.line})
	case c == '"', c == '\'':
		return s.skipQuoted(c)
	case c == '|' && !inBrackets, c == '>' && !inBrackets:
		s.skipBlockText()
	case c == '&', c == '!': // an anchor or a tag stands before its value
		for !s.isBlank(s.at+1) && !strings.ContainsRune(",]}", rune(s.text[s.at+1])) {
			s.at++
		}
	default:
		s.keyStart = s.at
		s.inText = c != '-' || !s.isBlank(s.at+1)
	}
	s.at++
	return nil
}

var closers = map[byte]byte{'[': ']', '{': '}'}

func (s *delimiterScanner) isBlank(at int) bool {
	return at < 0 || at >= len(s.text) || strings.ContainsRune(" \t\n", rune(s.text[at]))
}

func (s *delimiterScanner) endOfLine(at int) int {
	line, _, _ := strings.Cut(s.text[at:], "\n")
	return at + len(line)
}

// skipQuoted passes over a value in quotes. One that spans lines and has text right
// after it has run into another value's opening quote.
func (s *delimiterScanner) skipQuoted(quote byte) error {
	first := s.line
	s.keyStart = s.at
	closed := false
	for s.at++; s.at < len(s.text) && !closed; s.at++ {
		rest := s.text[s.at:]
		switch {
		case rest[0] == '\n':
			s.line++
		case quote == '"' && rest[0] == '\\' && !s.isBlank(s.at+1), quote == '\'' && strings.HasPrefix(rest, "''"):
			s.at++
		case rest[0] == quote:
			closed = true
		}
	}
	if closed && s.line > first {
		closed = afterQuote.MatchString(s.text[s.at:])
	}
	if closed || first > s.lastLine {
		return nil
	}
	return problemAt(first, "has a quote that is not closed; add the closing %c", quote)
}

// skipBlockText passes over the lines of a "key: |" value, which are indented
// further than the key.
func (s *delimiterScanner) skipBlockText() {
	keyColumn := s.keyStart - (strings.LastIndexByte(s.text[:s.keyStart], '\n') + 1)
	s.keyStart = s.at
	end := s.endOfLine(s.at)
	for end < len(s.text) {
		line := s.text[end+1 : s.endOfLine(end+1)]
		content := strings.TrimLeft(line, " ")
		if content != "" && len(line)-len(content) <= keyColumn {
			break
		}
		end += 1 + len(line)
		s.line++
	}
	s.at = end - 1
}

func (s *delimiterScanner) unclosedBracket() error {
	for i := len(s.open) - 1; i >= 0; i-- {
		if b := s.open[i]; b.line <= s.lastLine {
			return problemAt(b.line, "has a %c that is not closed; add the %c, or quote a value that starts with it", b.char, closers[b.char])
		}
	}
	return nil
}
