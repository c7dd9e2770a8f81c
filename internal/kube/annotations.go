package kube

// Package checksum stores these, and package ensure must know them too. Package stamp says what they mean.
const (
	// ChecksumAnnotation is on a pod template.
	ChecksumAnnotation = "workloadkit/checksum"
	// NoChecksumAnnotation is on a pod template that could not be stamped. It is no valid key, so the API server refuses it.
	NoChecksumAnnotation = "workloadkit/not written, because stamping its checksum has failed"

	// These are on a workload itself.
	BaselineAnnotation = "workloadkit/checksum-baseline"
	AliasAnnotation    = "workloadkit/checksum-alias"
	VersionsAnnotation = "workloadkit/checksum-versions"
	UnseenAnnotation   = "workloadkit/checksum-unseen"
)
