// Package kube is what the public packages all need to know about Kubernetes
// objects: which kind one is, how its Go type maps to JSON, which keys its lists
// have, and how the path of a field is written.
package kube
