// Package node stands in for the scheduler and the kubelets of a control plane
// that has none. It runs no containers. It binds pods to two Nodes, reports them
// with the reasons and messages of a real kubelet, and finishes their deletion.
// It also renews the Nodes' leases.
//
// A pod chooses its own fate. By a word in the image tag of any container, init
// containers included:
//
//	typo     cannot be pulled: ErrImagePull and ImagePullBackOff by turns
//	crash    exits at once with code 1: a crash loop, or a failed pod under restartPolicy Never
//	brief    likewise, but runs for a second, and is ready meanwhile unless it has a readiness probe
//	oom      is OOMKilled at once, with code 137
//	unready  runs for ever, as if it had a readiness probe that fails
//	slow     takes two seconds to become ready or to complete, and two to terminate
//
// Any other container is ready at once or, in a pod with restartPolicy Never or
// OnFailure, completes at once. Retries come after 1, 2, 4... seconds.
//
// By the rest of its spec:
//
//   - A required Secret, ConfigMap or key that is missing gives
//     CreateContainerConfigError if the environment refers to it, and
//     ContainerCreating with a FailedMount event if a volume does. The pod starts
//     once it appears.
//   - A nodeSelector or required node affinity that no Node satisfies leaves the
//     pod Unschedulable until one does.
//   - Scheduling gates and readiness gates are honoured.
//
// Taints, resources, pod affinity, probes and persistent volumes are ignored.
//
// TestAgreesWithARealNode holds what it reports against the recordings of package realnode.
package node
