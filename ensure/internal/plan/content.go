package plan

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

var (
	lastAppliedPath = annotationPath(corev1.LastAppliedConfigAnnotation).String()
	setLabelPath    = tree.Path{tree.FieldStep("metadata"), tree.FieldStep("labels"), tree.FieldStep(SetLabel)}.String()
	markPaths       = []string{
		setLabelPath,
		digestPath.String(),
		annotationPath(DeletionAnnotation).String(),
		annotationPath(HandoverAnnotation).String(),
		annotationPath(kube.BaselineAnnotation).String(),
		annotationPath("workloadkit/claim-sizes").String(),
		annotationPath("workloadkit/once").String(),
	}
)

// IsMark reports whether a path from [Changes] is of an owner reference, or of
// what this library stores in an object's own metadata.
func IsMark(path string) bool {
	return slices.Contains(markPaths, path) || strings.HasPrefix(path, "metadata.ownerReferences")
}

// IsContent reports whether a path from [Changes] is of more than a record of who has written the object.
func IsContent(path string) bool { return !IsMark(path) && path != lastAppliedPath }
