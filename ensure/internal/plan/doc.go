// Package plan decides what must be sent to make a live object match a desired
// one. It sends nothing itself, and keeps no state: package ensure does both.
//
// [NewIntent] joins the desired content with what the cluster has shown. [Decide] sets
// that against a live object, and returns a [Decision]. On the way it works out these
// values, each from those above it:
//
//	liveObject  which field managers own each live field
//	comparison  what an apply would send, and whether that would change anything
//	rewrites    which differences the server itself has made
//	removals    which live fields must go, and whether an apply would remove just those
//
// What is known about particular kinds is not here, but in the tables of
// packages kinds and oneof.
package plan
