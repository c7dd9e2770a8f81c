// Package checksum restarts pods when the Secrets and ConfigMaps that they read
// change, and at no other time.
//
// [Stamp] finds the inputs of a pod template, down to the key, and writes a
// checksum of their content into an annotation of the template. The workload's
// controller does the rest. [StampWorkload] does the same for workloads that
// already run, without restarting them to begin with. A [Tracker] wakes a
// controller when an input changes.
//
// The format of a checksum is specified in docs/checksum.md and is the same in
// every release, so upgrading this package restarts nothing.
package checksum
