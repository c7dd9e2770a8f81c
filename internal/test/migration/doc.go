// Package migration has a hand-made operator and its port to workloadkit. It follows docs/migrating.md
// from the one to the other, on a real control plane.
package migration
