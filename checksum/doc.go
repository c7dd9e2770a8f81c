// Package checksum restarts pods when the Secrets and ConfigMaps that they read change.
//
// [StampWorkload] finds the inputs of a workload, down to the key, and writes a
// checksum of their content into an annotation of its pod template. The workload's
// controller does the rest. [Stamp] does that for a bare template. A [Tracker] wakes
// a controller when an input changes.
//
// A checksum is keyed by the UIDs of its Secrets, so someone who may read
// workloads but not Secrets cannot test guesses against it.
package checksum
