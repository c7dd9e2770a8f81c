package node

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationv1apply "k8s.io/client-go/applyconfigurations/coordination/v1"
	coordinationv1client "k8s.io/client-go/kubernetes/typed/coordination/v1"
)

// These are the kubelet's defaults.
const (
	leaseSeconds  = 40
	leaseInterval = 10 * time.Second
)

// renewLease tells the node lifecycle controller that the Node is alive, until ctx ends.
func renewLease(ctx context.Context, leases coordinationv1client.LeaseInterface, name string) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		spec := coordinationv1apply.LeaseSpec().
			WithHolderIdentity(name).
			WithLeaseDurationSeconds(leaseSeconds).
			WithRenewTime(metav1.NowMicro())
		lease := coordinationv1apply.Lease(name, corev1.NamespaceNodeLease).WithSpec(spec)
		// This fails while the API server restarts. The next renewal makes up for it.
		_, _ = leases.Apply(ctx, lease, metav1.ApplyOptions{FieldManager: "kubelet", Force: true})
	}, leaseInterval)
}
