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
