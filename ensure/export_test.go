package ensure

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// RequestOf returns what a call of Set.Object hands to the engine.
func RequestOf(s *Set, desired client.Object, opts []Option) (plan.Request, error) {
	c, err := s.newCall(desired, opts)
	if err != nil {
		return plan.Request{}, err
	}
	return c.request()
}

// MakeLookUpsDue lets a test do without the minute for which a kind is taken for not installed.
func MakeLookUpsDue(e *Ensurer) {
	e.unserved.mu.Lock()
	defer e.unserved.mu.Unlock()
	for gvk, kind := range e.unserved.kinds {
		kind.lookedUp = kind.lookedUp.Add(-lookUpEvery)
		e.unserved.kinds[gvk] = kind
	}
}
