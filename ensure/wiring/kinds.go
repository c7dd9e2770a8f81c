package wiring

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// A kind is what a cache keeps one informer for.
type kind struct {
	gvk            schema.GroupVersionKind
	isUnstructured bool
}

// kindOf takes an object, or a list of objects.
func kindOf(obj runtime.Object, scheme *runtime.Scheme) (kind, error) {
	if kube.IsNil(obj) {
		return kind{}, errors.New("it is nil; pass an empty object, such as &appsv1.Deployment{}")
	}
	gvk, err := kube.KindOf(obj, scheme)
	_, isUnstructured := obj.(runtime.Unstructured)
	_, isObject := obj.(client.Object)
	if !isObject {
		gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	}
	return kind{gvk, isUnstructured}, err
}

func (k kind) String() string {
	if k.isUnstructured {
		return "unstructured " + k.gvk.GroupVersion().String() + " " + k.gvk.Kind
	}
	return k.gvk.GroupVersion().String() + " " + k.gvk.Kind
}

// A childKind is one of Config.Children or Config.OptionalChildren.
type childKind struct {
	kind
	object   client.Object
	list     client.ObjectList
	index    index
	optional *optionalWatch // nil if the kind must be installed
}

// childKindsOf returns each kind once.
func childKindsOf(config Config, scheme *runtime.Scheme) (children []*childKind, _ error) {
	objs := slices.Concat(config.Children, config.OptionalChildren)
	for i, obj := range objs {
		place, isOptional := fmt.Sprintf("Config.Children[%d]", i), i >= len(config.Children)
		if isOptional {
			place = fmt.Sprintf("Config.OptionalChildren[%d]", i-len(config.Children))
		}
		child, err := newChildKind(obj, scheme)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
		if slices.ContainsFunc(children, func(other *childKind) bool { return other.kind == child.kind }) {
			continue
		}
		if isOptional || isDefinedBy(objs, child.gvk, scheme) {
			child.optional = &optionalWatch{}
		}
		children = append(children, child)
	}
	return children, nil
}

// isDefinedBy reports whether the CustomResourceDefinition or the APIService of a kind is among objs.
func isDefinedBy(objs []client.Object, defined schema.GroupVersionKind, scheme *runtime.Scheme) bool {
	return slices.ContainsFunc(objs, func(obj client.Object) bool {
		k, err := kindOf(obj, scheme)
		return err == nil && kinds.DefinitionIn(k.gvk.GroupKind(), obj, defined) != nil
	})
}

func newChildKind(obj client.Object, scheme *runtime.Scheme) (*childKind, error) {
	k, err := kindOf(obj, scheme)
	if err != nil {
		return nil, err
	}
	_, isPartial := obj.(*metav1.PartialObjectMetadata)
	if isPartial {
		return nil, errors.New("metadata alone cannot show whether a child is as desired; use the kind's own type, or an unstructured object")
	}
	listKind := k.gvk.GroupVersion().WithKind(k.gvk.Kind + "List")
	if k.isUnstructured {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(listKind)
		return &childKind{kind: k, object: obj, list: list}, nil
	}
	made, _ := scheme.New(listKind)
	list, isList := made.(client.ObjectList)
	if !isList {
		return nil, fmt.Errorf("the scheme has %s, but no %s; register that too", k, listKind.Kind)
	}
	return &childKind{kind: k, object: obj, list: list}, nil
}

// childKind returns an error for a kind that is not watched, since nobody would notice when such a child changes.
func (k *Kit) childKind(wanted kind) (*childKind, error) {
	for _, child := range k.children {
		if child.kind == wanted {
			return child, nil
		}
	}
	return nil, wayout.ForAuthor(errors.New("the operator does not watch its kind"), fmt.Sprintf("add %s to wiring.Config.Children", wanted))
}
