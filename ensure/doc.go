// Package ensure makes live Kubernetes objects match desired ones.
//
// Get one [Set] per reconcile, from a Kit of package wiring or from an [Ensurer]. Hand it
// plain API structs, then call [Set.Report] or [Set.Finish]. Each object ends as a
// fresh create of the desired one would, plus what the cluster allocated and what
// others added: dropped fields go, and hand edits are repaired. Nothing that is
// someone else's is overwritten, and nothing is deleted without [Set.Absent],
// [Prune] or an option that says so, such as [Recreate].
//
// An object that is already right costs no request, also just after a restart, if the
// client reads it from a cache. By default a manager's client does not for unstructured
// objects, so each call for one costs a read. Package wiring caches those too.
//
// For stateful workloads there are [Generate], [Derive], [Once], [GrowClaims], [ReplaceStuckPods] and [Roll].
//
// Writes are applies and patches, so a child's kind takes the verbs create and patch, and not update.
package ensure
