package ensure

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// A cache can have a transform that strips managedFields, or that empties Secrets
// to save memory. Its copy is good enough to see that nothing needs doing, but a
// write that took an ignored password from it would delete that password.

// mustConfirm reports whether a decision must be made again on a read past the cache.
func (c *call) mustConfirm(decision plan.Decision, live client.Object) bool {
	switch {
	case c.direct:
		return false
	case decision.Verdict == plan.UpToDate:
		// The caller may pass Result.Object on to checksum.Using, and then wrong values would roll pods.
		return decision.Altered && holdsData.Has(c.GroupKind)
	}
	return decision.UsesLiveValues || c.mayBeStripped(live)
}

// removeSurvivors finishes an apply that was decided on a copy with only some of
// its managedFields. A read beforehand would cost every other cache a request.
func (c *call) removeSurvivors(ctx context.Context, decision plan.Decision, reply client.Object) (client.Object, error) {
	if c.direct || c.set.dryRun {
		return reply, nil
	}
	survivors, err := decision.Survivors(reply)
	if err != nil || len(survivors) == 0 {
		return reply, err
	}
	c.direct, c.observed.Survivors, c.noOp = true, survivors, noOp{}
	second, err := c.decide(ctx, reply)
	if err != nil || second.Verdict == plan.UpToDate {
		return reply, err
	}
	return c.write(ctx, second, reply)
}

// mayBeStripped reports whether live lacks managedFields that the server may have.
func (c *call) mayBeStripped(live client.Object) bool {
	return !c.direct && len(live.GetManagedFields()) == 0
}

var holdsData = sets.New(schema.GroupKind{Kind: "ConfigMap"}, schema.GroupKind{Kind: "Secret"})

// mayLackData reports whether a cached Secret or ConfigMap has fewer values than the server's is expected to.
func (c *call) mayLackData(live client.Object) bool {
	if c.direct || !holdsData.Has(c.GroupKind) {
		return false
	}
	if c.noOp.uid == uidOf(live) {
		return countValues(live) < c.noOp.values
	}
	return countValues(live) == 0 && countValues(c.desired) > 0
}

// countValues counts the values of a Secret or ConfigMap that are not empty.
func countValues(obj client.Object) int {
	switch obj := obj.(type) {
	case *corev1.Secret:
		return countFilled(obj.Data) + countFilled(obj.StringData)
	case *corev1.ConfigMap:
		return countFilled(obj.Data) + countFilled(obj.BinaryData)
	case runtime.Unstructured:
		count := 0
		for _, field := range []string{"data", "stringData", "binaryData"} {
			values, _ := obj.UnstructuredContent()[field].(map[string]any)
			for _, value := range values {
				if value != nil && value != "" {
					count++
				}
			}
		}
		return count
	}
	return 0
}

func countFilled[V string | []byte](values map[string]V) (count int) {
	for _, value := range values {
		if len(value) > 0 {
			count++
		}
	}
	return count
}
