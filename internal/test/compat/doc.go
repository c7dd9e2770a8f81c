// Package compat holds objects as each release stored them, and tests that
// today's code finds them unchanged.
package compat
