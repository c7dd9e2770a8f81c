package converge

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// A cache can have a transform that strips managedFields, or that empties Secrets
// to save memory. Its copy is good enough to see that nothing needs doing, but a
// write that took an ignored password from it would delete that password.

// confirm asks for another read if the decision cannot be carried out on this one.
func (w *write) confirm(decision plan.Decision) (err error) {
	switch {
	case decision.Verdict == plan.UpToDate:
		// The caller may pass Result.Object on to checksum.Using, and then wrong values would roll pods.
		if decision.Altered && holdsData(w.Identity) {
			_, err = w.Live.Fresh()
		}
	case decision.Verdict == plan.Patch, len(decision.ImmutableFields) > 0 && w.desired.MayBeCopied:
		_, err = w.Live.Whole()
	case decision.UsesLiveValues, w.desired.HasLiveValues, w.Live.MayBeStripped():
		_, err = w.Live.Fresh()
	}
	return err
}

// mayHaveLostManagedFields reports whether someone may have cleared them on the server. Nothing would say
// which fields are ours, so an apply must regain them at once. But a cache that strips them shows every object that way.
func (a *Attempt) mayHaveLostManagedFields(last match) bool {
	live := a.Live.Object
	_, cacheShowsThem := a.Set.Memory.showsManagedFields.Load(a.GroupKind)
	if len(live.GetManagedFields()) > 0 {
		if !cacheShowsThem {
			a.Set.Memory.showsManagedFields.Store(a.GroupKind, struct{}{})
		}
		return false
	}
	if last.version == live.GetResourceVersion() || kubeio.IsFake(live) {
		return false
	}
	// If nothing else has changed since our write, it was the managedFields that did.
	return cacheShowsThem || last.allButManagedFields != 0 && last.allButManagedFields == hashAllButManagedFields(live)
}

// WithManagedFields returns the live object as it is, unless the server has no managedFields for it.
// Then nothing shows which values are atomic, and our apply could take a webhook's key
// out of a nodeSelector. An empty apply changes no field, and has the server list them all.
func (a *Attempt) WithManagedFields(ctx context.Context) (client.Object, error) {
	if !a.Live.LacksManagedFields() {
		return a.Live.Object, nil
	}
	a.rememberMatch(match{})
	reply, err := a.Writer.Whole().Apply(ctx, &tree.Node{Kind: tree.Object}, a.Live.Pin())
	switch {
	case kubeio.IsRefusal(err), err == nil && reply.Object == nil:
		return a.Live.Object, nil // a policy may forbid what the object has now, so the decision does without
	case err == nil && reply.Pin() != a.Live.Pin():
		a.Live = reply
	}
	return reply.Object, err
}

func hashAllButManagedFields(live client.Object) tree.Hash {
	bare := kubeio.Copy(live)
	bare.SetManagedFields(nil)
	bare.SetResourceVersion("")
	data, _ := json.Marshal(bare) // it came from the server
	return tree.Hash(0).Bytes(data)
}

func holdsData(id kubeio.Identity) bool { return id.Is(kubeio.ConfigMap) || id.Is(kubeio.Secret) }

// mayLackData reports whether a cached Secret or ConfigMap has fewer values than the server's is expected to.
func (a *Attempt) mayLackData(last match, desired Desired) bool {
	if !holdsData(a.Identity) {
		return false
	}
	if last.uid != 0 {
		return countValues(a.Live.Object) < last.values
	}
	return countValues(a.Live.Object) == 0 && countValues(desired.Object) > 0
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
