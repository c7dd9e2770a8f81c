package ensure

import (
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// awaitsDryRunCreate reports whether a dry run failed for want of an object that
// the same dry run would have created: a Namespace, a CustomResourceDefinition,
// the Role of a RoleBinding, the ServiceAccount of a Pod, and so on.
func (c *call) awaitsDryRunCreate(err error) bool {
	if !c.set.dryRun || err == nil {
		return false
	}
	c.set.mu.Lock()
	defer c.set.mu.Unlock()
	for _, id := range c.set.dryRunCreated {
		inReach := id.namespace == "" || id.namespace == c.namespace
		if inReach && id != c.identity && c.isForWantOf(id, err) {
			return true
		}
	}
	return false
}

func (c *call) isForWantOf(id identity, err error) bool {
	message := strings.ToLower(err.Error())
	switch {
	case isNotServed(err):
		_, group, _ := strings.Cut(id.name, ".") // a CRD is named widgets.example.com
		return id.GroupKind == kube.CRDKind && group == c.Group
	case apierrors.IsNotFound(err):
		// For a missing Role, the server names the Role and the resource of the binding.
		return strings.Contains(message, strconv.Quote(id.name))
	case apierrors.IsForbidden(err) && !isMissingRight(err):
		return strings.Contains(message, "found") && strings.Contains(message, strings.ToLower(id.Kind)) && strings.Contains(message, id.name)
	}
	return false
}
