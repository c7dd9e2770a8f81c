package kinds

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// A Stage is a kind's place in the order in which objects come up. They go down in reverse.
type Stage uint8

const (
	// Definitions are where other objects live.
	Definitions Stage = iota + 1
	// Configuration is what workloads need, rights included.
	Configuration
	Workloads
	// Extensions have the API server call a workload, or refuse requests.
	Extensions
	// Resources are custom ones, which a workload may look after.
	Resources
)

// StageOf returns the stage in the table. Any other built-in kind is Configuration.
func StageOf(kind schema.GroupKind) Stage {
	if stage := table[kind].Stage; stage != 0 {
		return stage
	}
	if kube.BuiltIn().IsGroupRegistered(kind.Group) {
		return Configuration
	}
	return Resources
}
