// Package compat holds objects as each release stored them, and tests that
// today's code finds them unchanged, or goes on where a process had stopped.
package compat
