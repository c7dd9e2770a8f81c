// Package realnode holds recordings of what a real kubelet, scheduler and
// container runtime report while pods fail, and reads them for other tests.
//
// Its own tests make the recordings. They have the build tag "node", and run
// inside the cluster of hack/real-node.sh: see the target test-node in the Makefile.
package realnode
