package ensure

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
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
	return decision.UsesLiveValues || c.fillsKeys() || c.mayBeStripped(live)
}

// Someone clears an object's managedFields. From then on nothing says which fields
// are ours, and one that we drop would stay. So an apply must regain them at once.
// But a cache that strips managedFields shows every object that way.

// mayHaveLostManagedFields reports whether a new version without managedFields needs a read past the cache.
func (c *call) mayHaveLostManagedFields(live client.Object) bool {
	if c.direct {
		return false
	}
	_, cacheShowsThem := c.set.ensurer.kindsWithManagedFields.Load(c.GroupKind)
	if len(live.GetManagedFields()) > 0 {
		if !cacheShowsThem {
			c.set.ensurer.kindsWithManagedFields.Store(c.GroupKind, struct{}{})
		}
		return false
	}
	if c.noOp.version == live.GetResourceVersion() || isFake(live) {
		return false
	}
	// If nothing else has changed since our write, it was the managedFields that did.
	isAllElseTheSame := c.noOp.allButManagedFields != 0 && c.noOp.allButManagedFields == hashAllButManagedFields(live)
	return cacheShowsThem || isAllElseTheSame
}

// withManagedFields returns live as it is, unless the server has no managedFields for it.
// Then nothing shows which values are atomic, and our apply could take a webhook's key
// out of a nodeSelector. An empty apply changes no field, and has the server list them all.
func (c *call) withManagedFields(ctx context.Context, live client.Object) (client.Object, error) {
	if !c.direct || len(live.GetManagedFields()) > 0 || isFake(live) {
		return live, nil
	}
	c.forgetNoOp()
	reply, err := c.patch(ctx, types.ApplyPatchType, &tree.Node{Kind: tree.Object}, live, c.set.dryRun)
	// A policy may forbid what the object has now. The decision then does without.
	if isRefusal(err) || err == nil && reply == nil {
		return live, nil
	}
	return reply, err
}

func (c *call) rememberAllButManagedFields(live client.Object) {
	hash := hashAllButManagedFields(live)
	c.remember(func(entry *cacheEntry) { entry.noOp.allButManagedFields = hash })
}

func hashAllButManagedFields(live client.Object) tree.Hash {
	bare := copyOf(live)
	bare.SetManagedFields(nil)
	bare.SetResourceVersion("")
	data, _ := json.Marshal(bare) // it came from the server
	return tree.Hash(0).Bytes(data)
}

// recordFor returns the record of the last apply, unless that would hide the loss of managedFields.
func (c *call) recordFor(live client.Object) *plan.ApplyRecord {
	if c.direct && len(live.GetManagedFields()) == 0 && !isFake(live) {
		return nil
	}
	return c.noOp.recordFor(live)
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
