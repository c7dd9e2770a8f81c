// Package marks has every name and format that package ensure stores in a cluster.
// Later releases must understand them all, so none may change.
package marks

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

const (
	// SetLabel says which set an object belongs to.
	SetLabel = "workloadkit/set"
	// DigestAnnotation holds a [Digest].
	DigestAnnotation = "workloadkit/digest"
	// DeletionAnnotation is on an object that we are about to delete, where that takes
	// more than one step. Its value is empty, the replica count that the object had, or [WasWhenDeletedDelete].
	DeletionAnnotation = "workloadkit/deleting"
	// HandoverAnnotation is on an object that is being replaced, and then on its
	// replacement, for as long as a saved copy of the former may exist.
	HandoverAnnotation = "workloadkit/handover"
	// ClaimSizesAnnotation holds the sizes that all claims of a StatefulSet were seen to have.
	ClaimSizesAnnotation = "workloadkit/claim-sizes"
	// OnceAnnotation holds the key that a Job runs once for.
	OnceAnnotation = "workloadkit/once"
	// TTLAnnotation holds the ttlSecondsAfterFinished that is kept out of a Job's spec.
	TTLAnnotation = "workloadkit/ttl-seconds-after-finished"
	// PolicyAnnotation holds a [Policy].
	PolicyAnnotation = "workloadkit/deletion-policy"
	// GeneratedAnnotation holds the generated keys of a Secret, sorted and with commas between them.
	GeneratedAnnotation = "workloadkit/generated-keys"
	// RestartAnnotation is on a StatefulSet under Roll. It holds a [Restart].
	RestartAnnotation = "workloadkit/restart"
	// DeferredAnnotation is on an adopted workload whose pod template is left as it is. It has two
	// of [TemplateDigest]: of the desired template, and of the live values at its fields.
	DeferredAnnotation = "workloadkit/deferred-rollout"
	// KeptAnnotation is on an object that was passed to Keep, if a finalizer would otherwise delete it. It is empty.
	KeptAnnotation = "workloadkit/kept"
)

// A Policy says whether an object may go without being named. The zero value leaves that to what it holds.
type Policy string

const (
	Retain     Policy = "Retain"
	Disposable Policy = "Disposable"
)

// PolicyOf returns the policy that is stored on obj.
func PolicyOf(obj client.Object) Policy { return Policy(obj.GetAnnotations()[PolicyAnnotation]) }

// AnnotationPath returns the path of one of an object's own annotations.
func AnnotationPath(name string) tree.Path {
	return tree.Path{tree.FieldStep("metadata"), tree.FieldStep("annotations"), tree.FieldStep(name)}
}

var (
	lastAppliedPath = AnnotationPath(corev1.LastAppliedConfigAnnotation).String()
	markPaths       = []string{
		tree.Path{tree.FieldStep("metadata"), tree.FieldStep("labels"), tree.FieldStep(SetLabel)}.String(),
		DigestPath.String(),
		AnnotationPath(DeletionAnnotation).String(),
		AnnotationPath(HandoverAnnotation).String(),
		AnnotationPath(kube.BaselineAnnotation).String(),
		AnnotationPath(kube.AliasAnnotation).String(),
		AnnotationPath(kube.VersionsAnnotation).String(),
		AnnotationPath(ClaimSizesAnnotation).String(),
		AnnotationPath(OnceAnnotation).String(),
		AnnotationPath(TTLAnnotation).String(),
		AnnotationPath(PolicyAnnotation).String(),
		AnnotationPath(GeneratedAnnotation).String(),
		AnnotationPath(KeptAnnotation).String(),
		AnnotationPath(DeferredAnnotation).String(),
		AnnotationPath(RestartAnnotation).String(),
	}
)

// IsMark reports whether a path is of an owner reference, or of what this library stores in an object's own metadata.
func IsMark(path string) bool {
	return slices.Contains(markPaths, path) || strings.HasPrefix(path, "metadata.ownerReferences")
}

// IsContent reports whether a path is of more than a record of who has written the object.
func IsContent(path string) bool { return !IsMark(path) && path != lastAppliedPath }
