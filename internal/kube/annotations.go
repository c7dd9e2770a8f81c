package kube

// Package checksum stores these. Package ensure must know them too, to keep them over a Recreate.
const (
	// ChecksumAnnotation is on a pod template.
	ChecksumAnnotation = "workloadkit/checksum"
	// BaselineAnnotation holds, on a workload itself, the checksum that its pod
	// template stands for while that has no ChecksumAnnotation.
	BaselineAnnotation = "workloadkit/checksum-baseline"
)
