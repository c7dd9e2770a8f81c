// Package comparison runs the same situations through workloadkit and its peers. Its test keeps docs/comparison.md true.
package comparison
