package ensure

import (
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// awaitsDryRunCreate reports whether a dry run failed for want of a Namespace or
// a CustomResourceDefinition that the same dry run would have created.
func (c *call) awaitsDryRunCreate(err error) bool {
	switch {
	case !c.set.dryRun:
		return false
	case apierrors.IsNotFound(err):
		namespace, _ := c.set.member(identity{GroupKind: schema.GroupKind{Kind: "Namespace"}, name: c.namespace})
		return namespace.dryRunCreated
	case meta.IsNoMatchError(err):
		return c.set.dryRunCreatedCRDIn(c.Group)
	}
	return false
}

func (s *Set) dryRunCreatedCRDIn(group string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, m := range s.members {
		_, definedGroup, _ := strings.Cut(id.name, ".") // a CRD is named widgets.example.com
		if m.dryRunCreated && id.GroupKind == kube.CRDKind && definedGroup == group {
			return true
		}
	}
	return false
}
