// Package plan decides what must be sent to make a live object match a desired
// one. It sends nothing itself, and keeps no state: package ensure does both.
//
// [NewIntent] reduces a desired object to what its author set. [Decide] sets that
// against a live object, and returns a [Decision]. On the way it works out these
// values, each from those above it, and each in a file of its own:
//
//	liveObject     ownership.go  which field managers own each live field
//	ignoredFields  ignore.go     which fields are to be left as they are
//	comparison     carry.go      what an apply would send
//	               uptodate.go   whether that would change anything
//	rewrites       rewrites.go   which differences the server itself has made
//	leftovers      leftovers.go  which live fields must go
//	               patch.go      whether an apply would remove just those
//
// What is known about particular kinds is not here, but in the tables of
// packages kinds and oneof.
package plan
