package marks

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Finalized is the policy of an object that has no owner reference, and that its set's finalizer deletes in its turn.
const Finalized Policy = "Finalized"

// FinalizedDisposable is the policy of an object that is both [Finalized] and [Disposable].
const FinalizedDisposable = Finalized + Disposable

// IsFinalized reports whether the policy leaves an object to its set's finalizer.
func (p Policy) IsFinalized() bool { return p == Finalized || p == FinalizedDisposable }

// IsDisposable reports whether the policy lets data go.
func (p Policy) IsDisposable() bool { return p == Disposable || p == FinalizedDisposable }

const kindsPrefix = "workloadkit/kinds-"

// KindsAnnotation returns the annotation in which an owner has the kinds that a set has written, and is to prune.
func KindsAnnotation(setValue string) string { return kindsPrefix + setValue }

// IsOwnersRecord reports whether an annotation is one that the library keeps on an owner.
func IsOwnersRecord(name string) bool {
	return IsRunsAnnotation(name) || strings.HasPrefix(name, kindsPrefix)
}

// KindsOf returns the kinds that an owner has recorded for a set. Whoever may patch the owner can have written them.
func KindsOf(owner client.Object, setValue string) (kinds sets.Set[schema.GroupKind]) {
	if text := owner.GetAnnotations()[KindsAnnotation(setValue)]; text != "" {
		kinds = sets.New[schema.GroupKind]()
		for name := range strings.SplitSeq(text, ",") {
			kinds.Insert(schema.ParseGroupKind(name))
		}
	}
	return kinds
}

// Kinds returns the value of a KindsAnnotation, such as "Deployment.apps,Service".
func Kinds(kinds sets.Set[schema.GroupKind]) string {
	var names []string
	for kind := range kinds {
		names = append(names, kind.String())
	}
	slices.Sort(names)
	return strings.Join(names, ",")
}
