package stateful

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
)

func TestWhenPodsAreRecounted(t *testing.T) {
	const onDelete, rolling = appsv1.OnDeleteStatefulSetStrategyType, appsv1.RollingUpdateStatefulSetStrategyType
	for name, tc := range map[string]struct {
		strategy           appsv1.StatefulSetUpdateStrategyType
		revision           string
		available, updated int32
		want               bool
	}{
		"a pod is outdated":          {onDelete, "new", 1, 0, true},
		"all are updated":            {onDelete, "new", 1, 1, false},
		"the status shows one down":  {onDelete, "new", 0, 0, false},
		"its controller restarts it": {rolling, "new", 1, 0, false},
		"a test has set the status":  {onDelete, "", 1, 0, false},
	} {
		set := &appsv1.StatefulSet{Status: appsv1.StatefulSetStatus{
			Replicas: 1, AvailableReplicas: tc.available, UpdatedReplicas: tc.updated, UpdateRevision: tc.revision,
		}}
		set.Spec.UpdateStrategy.Type = tc.strategy
		if got := awaitsRestarts(set); got != tc.want {
			t.Errorf("%s: awaitsRestarts = %t, want %t", name, got, tc.want)
		}
	}
}
