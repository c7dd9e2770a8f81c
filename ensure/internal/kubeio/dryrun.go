package kubeio

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// A dryRun is the objects that the dry runs of one set would have created. A later request
// can fail for want of one: a Namespace, a CustomResourceDefinition, the Role of a
// RoleBinding, the ServiceAccount of a Pod, and so on.
type dryRun struct {
	mu      sync.Mutex
	created []Identity
}

// DryRun returns a Writer that stores nothing, and that keeps track of what it would have created.
func (w Writer) DryRun() Writer {
	w.dryRun = &dryRun{}
	return w.Try()
}

// NoteCreated records that the object would exist by now.
func (w Writer) NoteCreated() {
	if w.dryRun == nil {
		return
	}
	w.dryRun.mu.Lock()
	defer w.dryRun.mu.Unlock()
	w.dryRun.created = append(w.dryRun.created, w.target.Identity)
}

// IsDueToDryRun reports whether a request has failed for want of an object that the same dry run would have created.
func (w Writer) IsDueToDryRun(err error) bool {
	if w.dryRun == nil || err == nil {
		return false
	}
	w.dryRun.mu.Lock()
	defer w.dryRun.mu.Unlock()
	return slices.ContainsFunc(w.dryRun.created, func(id Identity) bool {
		inReach := id.Namespace == "" || id.Namespace == w.target.Namespace
		return inReach && id != w.target.Identity && w.target.lacks(id, err)
	})
}

// lacks reports whether an error about the target says that another object is missing.
func (t Target) lacks(id Identity, err error) bool {
	message := strings.ToLower(err.Error())
	switch {
	case IsNotServed(err):
		_, group, _ := strings.Cut(id.Name, ".") // a CRD is named widgets.example.com
		return id.GroupKind == kube.CRDKind && group == t.Group
	case apierrors.IsNotFound(err):
		// For a missing Role, the server names the Role and the resource of the binding.
		return strings.Contains(message, strconv.Quote(id.Name))
	case apierrors.IsForbidden(err) && !IsMissingRight(err):
		return strings.Contains(message, "found") && strings.Contains(message, strings.ToLower(id.Kind)) && strings.Contains(message, id.Name)
	}
	return false
}
