// Package comparison runs the same situations through workloadkit and its peers. Its test keeps docs/internals/comparison.md true.
package comparison
