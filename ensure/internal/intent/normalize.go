package intent

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/stamp"
)

// normalize rewrites what a create accepts and an apply handles otherwise, such as two env vars of one name.
func (i *Intent) normalize() (err error) {
	if i.Rules.Normalize != nil {
		i.Rules.Normalize(i.Full)
	}
	i.Full.Walk(func(n *tree.Node) {
		switch {
		case n.Name == kube.NoChecksumAnnotation:
			err = stamp.ErrFailed
		case err != nil || len(n.Children) == 0:
		case n.Guessed:
			err = i.normalizeGuessed(n)
		default:
			err = i.normalizeKnown(n)
		}
	})
	return err
}

func (i *Intent) normalizeKnown(n *tree.Node) error {
	normalize := kinds.Normalizer(n.Decl.Type(), i.IsBuiltIn())
	if normalize != nil {
		return normalize(n)
	}
	if n.Decl.Is(kube.List) && n.Decl.Keys != nil && len(n.Children) > 1 {
		dropRepeats(n)
	}
	return nil
}

// normalizeGuessed leaves alone what only looks like a pod: two items of one name
// may be just what its author means. The exception is a list that has a pod's
// exact form, once the server has shown that it takes each key only once.
func (i *Intent) normalizeGuessed(n *tree.Node) error {
	if n.Kind != tree.List || len(n.Children) < 2 || !n.FitsDecl() {
		return nil
	}
	if i.request.RefusedRepeats {
		return i.normalizeKnown(n)
	}
	i.hasGuessedRepeats = i.hasGuessedRepeats || !i.isNormal(n)
	return nil
}

func (i *Intent) isNormal(n *tree.Node) bool {
	normalized := n.Clone()
	return i.normalizeKnown(normalized) == nil && tree.Equal(n, normalized)
}

// CanDropRepeats reports whether Request.RefusedRepeats would change the intent.
func (i *Intent) CanDropRepeats() bool { return i.hasGuessedRepeats }

// dropRepeats removes exact repeats from a keyed list. A create accepts some of them, and an apply none.
func dropRepeats(list *tree.Node) {
	seen := make(map[tree.Hash]*tree.Node, len(list.Children))
	list.Children = slices.DeleteFunc(list.Children, func(item *tree.Node) bool {
		hash := tree.Hash(0).Node(item)
		isRepeat := tree.Equal(seen[hash], item)
		seen[hash] = item
		return isRepeat
	})
}

// dropMarksFromTemplates removes our annotations from pod templates. An operator may copy them there from
// its own resource, and the digest would roll the pods with every replica count. It returns where
// they were, as removing one from a live template would roll them too.
func (i *Intent) dropMarksFromTemplates() (paths []tree.Path) {
	var visit func(n *tree.Node, path tree.Path)
	visit = func(n *tree.Node, path tree.Path) {
		if n.Decl.Type() != reflect.TypeFor[corev1.PodTemplateSpec]() {
			for index, child := range n.Children {
				if !child.IsScalar() {
					visit(child, append(slices.Clip(path), tree.StepTo(n, index)))
				}
			}
			return
		}
		for _, annotation := range slices.Clone(n.Get("metadata", "annotations").Items()) {
			if isCopiedMark(annotation) {
				deleteAnnotation(n, annotation.Name)
				paths = append(paths, slices.Concat(path, marks.AnnotationPath(annotation.Name)))
			}
		}
	}
	visit(i.Full, nil)
	return paths
}

// isCopiedMark reports whether a desired annotation can only have come from another object, such as the owner.
func isCopiedMark(annotation *tree.Node) bool {
	switch annotation.Name {
	case marks.DigestAnnotation, marks.DeletionAnnotation, marks.HandoverAnnotation, marks.PolicyAnnotation, marks.GeneratedAnnotation,
		marks.KeptAnnotation, marks.RestartAnnotation:
		return true
	}
	return marks.IsOwnersRecord(annotation.Name)
}

// deleteAnnotation leaves nothing empty behind, as if the author had never set it.
func deleteAnnotation(object *tree.Node, name string) {
	metadata := object.Get("metadata")
	metadata.Get("annotations").Delete(name)
	if len(metadata.Get("annotations").Items()) == 0 {
		metadata.Delete("annotations")
	}
	if len(metadata.Items()) == 0 {
		object.Delete("metadata")
	}
}

// dropCopiedMetadata removes what we and the cluster write on an object. A caller may
// have read the live object, edited it and passed it in.
func (i *Intent) dropCopiedMetadata(root *tree.Node) {
	metadata := root.Get("metadata")
	if metadata == nil {
		return
	}
	metadata.Get("labels").Delete(marks.SetLabel)
	if annotations := metadata.Get("annotations"); annotations != nil {
		annotations.Children = slices.DeleteFunc(annotations.Children, isCopiedMark)
	}
	metadata.Get("annotations").Delete(kube.UnseenAnnotation)
	for _, name := range kinds.Bookkeeping {
		metadata.Get("annotations").Delete(name)
	}
	references := metadata.Get("ownerReferences")
	if references != nil {
		references.Children = slices.DeleteFunc(references.Children, i.isOwner)
	}
	metadata.Children = slices.DeleteFunc(metadata.Children, func(n *tree.Node) bool {
		return !n.IsScalar() && len(n.Children) == 0
	})
	if len(metadata.Children) == 0 {
		root.Delete("metadata")
	}
}
