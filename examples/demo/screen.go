package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// screen prints lines that stay and, on a terminal, one line of progress below them.
type screen struct {
	w     io.Writer
	width int    // zero if w is no terminal
	shown string // the progress line
}

func newScreen(f *os.File) *screen {
	width, _, err := term.GetSize(int(f.Fd()))
	if err != nil || os.Getenv("TERM") == "dumb" {
		width = 0
	}
	return &screen{w: f, width: width}
}

func (s *screen) line(format string, args ...any) {
	s.progress("")
	fmt.Fprintf(s.w, format+"\n", args...)
}

// progress replaces the progress line. It is cut to fit, as a line that wraps cannot be erased.
func (s *screen) progress(text string) {
	if s.width == 0 || text == s.shown {
		return
	}
	s.shown = text
	fmt.Fprint(s.w, "\r\x1b[K")
	if text != "" {
		runes := []rune("   ... " + strings.ReplaceAll(text, "\n", " "))
		fmt.Fprint(s.w, string(runes[:min(len(runes), s.width-1)]))
	}
}

func since(t time.Time) string { return fmt.Sprintf("%.2f s", time.Since(t).Seconds()) }
