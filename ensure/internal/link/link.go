// Package link gives package wiring what it needs of an Ensurer and a Set, and that no user does.
// Those embed the types below, which have nothing exported.
package link

import (
	"github.com/workloadkit/workloadkit/ensure/internal/members"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
)

// An Ensurer is the part of an ensure.Ensurer that a Kit sets.
type Ensurer struct{ namespaces []string }

func (e *Ensurer) ensurer() *Ensurer { return e }

// PruneIn says where the Ensurer's sets prune, unless they have ensure.PruneIn.
func PruneIn(e interface{ ensurer() *Ensurer }, namespaces []string) {
	e.ensurer().namespaces = namespaces
}

// Namespaces returns what PruneIn was given. The caller must not modify it.
func Namespaces(e interface{ ensurer() *Ensurer }) []string { return e.ensurer().namespaces }

// A Set is the part of an ensure.Set that a Kit reads.
type Set struct {
	owner    owner.Owner
	ledger   members.Ledger
	isDryRun bool
}

func (s *Set) set() *Set { return s }

// Owner returns the set's owner. That is the zero value if the set is unusable.
func Owner(s interface{ set() *Set }) *owner.Owner { return &s.set().owner }

// Ledger returns what the set has been given.
func Ledger(s interface{ set() *Set }) *members.Ledger { return &s.set().ledger }

// MarkDryRun notes that the set writes nothing.
func MarkDryRun(s interface{ set() *Set }) { s.set().isDryRun = true }

// IsDryRun reports whether MarkDryRun was called.
func IsDryRun(s interface{ set() *Set }) bool { return s.set().isDryRun }
