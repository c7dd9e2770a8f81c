package readiness

// Reasons that apply to any kind.
const (
	// ReasonReady is the reason of every ready Status that this package makes.
	ReasonReady = "Ready"
	// ReasonProgressing stands in when a Progressing Status gives no reason.
	ReasonProgressing = "Progressing"
	// ReasonFailed stands in when a Failed Status gives no reason.
	ReasonFailed = "Failed"
	// ReasonNotFound means that the object does not exist.
	ReasonNotFound = "NotFound"
	// ReasonNotObserved means that the status describes an earlier generation, or none.
	ReasonNotObserved = "NotObserved"
	// ReasonTerminating means that the object is being deleted.
	ReasonTerminating = "Terminating"
	// ReasonPending means that the object waits for an address, a volume, a node or a field.
	ReasonPending = "Pending"
	// ReasonConditionNotMet means that one of the object's conditions says it is not ready.
	ReasonConditionNotMet = "ConditionNotMet"
	// ReasonStalled means that the object's controller reports a failure, or cannot go on without help.
	ReasonStalled = "Stalled"
	// ReasonResizing means that a claim or a Pod does not have the size in its spec yet.
	ReasonResizing = "Resizing"
	// ReasonResizeFailed means that it cannot get that size.
	ReasonResizeFailed = "ResizeFailed"
	// ReasonUnknown means that there is nothing to judge by, or that it cannot be read.
	ReasonUnknown = "Unknown"
)

// Reasons that apply to workloads and Services.
const (
	// ReasonRollingOut means that pods have yet to be created, replaced or removed.
	ReasonRollingOut = "RollingOut"
	// ReasonUnavailable means that the right pods exist, but not all are available.
	ReasonUnavailable = "Unavailable"
	// ReasonPaused means that a Deployment is paused with a rollout pending, that a Job or custom resource is suspended,
	// or that a change waits for the end of ensure.Paused.
	ReasonPaused = "Paused"
	// ReasonProgressDeadlineExceeded means that a Deployment has passed its progress deadline.
	ReasonProgressDeadlineExceeded = "ProgressDeadlineExceeded"
	// ReasonPodsRefused means that the API server will not create the pods, or their ReplicaSet.
	ReasonPodsRefused = "PodsRefused"
	// ReasonJobRunning means that a Job has not finished.
	ReasonJobRunning = "JobRunning"
	// ReasonJobFailed means that a Job has failed for good.
	ReasonJobFailed = "JobFailed"
	// ReasonNoEndpoints means that a Service has no ready endpoint. See [RequireEndpoints].
	ReasonNoEndpoints = "NoEndpoints"
)

// Reasons that come from a pod: from [Of] for a Pod, and from [Explain] for a workload.
const (
	// ReasonImagePullFailed means that a container's image cannot be pulled.
	ReasonImagePullFailed = "ImagePullFailed"
	// ReasonContainerConfigError means that a container cannot be set up, as when a
	// Secret, a ConfigMap or one of their keys is missing.
	ReasonContainerConfigError = "ContainerConfigError"
	// ReasonCrashing means that a container exits when it should not.
	ReasonCrashing = "Crashing"
	// ReasonOOMKilled means that a container was killed for its use of memory.
	ReasonOOMKilled = "OOMKilled"
	// ReasonUnschedulable means that no node can take a pod.
	ReasonUnschedulable = "Unschedulable"
	// ReasonPodNotReady means that a pod runs, but has not passed its probes or readiness gates.
	ReasonPodNotReady = "PodNotReady"
	// ReasonJustStarted means that a container without a readiness probe has yet to stay up. See [Waiter.MinUptime].
	ReasonJustStarted = "JustStarted"
	// ReasonEvicted means that the kubelet has evicted a pod, as for its use of disk or memory.
	ReasonEvicted = "Evicted"
	// ReasonPodRejected means that the kubelet has turned away a pod that was given to its node.
	ReasonPodRejected = "PodRejected"
	// ReasonPodFailed means that a Pod has failed for good.
	ReasonPodFailed = "PodFailed"
)
