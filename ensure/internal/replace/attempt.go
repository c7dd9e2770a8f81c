// Package replace deletes an object whose immutable fields must change, and creates it again.
//
// An autoscaler has scaled the old Deployment to 12, and the process dies after the deletion.
// The next one must know of the 12. So the old object is saved in the cluster:
//
//  1. The old object gets marks.HandoverAnnotation.
//  2. A copy of it is saved.
//  3. It is deleted.
//  4. The new one is created from the copy, with the annotation.
//  5. The copy is deleted.
//  6. The annotation is removed.
//
// Two processes that want the same replacement share the steps. A call that finds no object looks for a copy. One that finds the annotation does steps 5 and 6,
// as a copy that stayed would bring an old password back when someone deletes the Secret
// to rotate it. Only a deletion of ours hands anything on. The annotation's value tells where an object stands:
//
//	its own UID   the old object, after step 1
//	another UID   a verbatim copy of that object, whose managedFields are yet to be restored
//	empty         any other object that awaits steps 5 and 6
package replace

import (
	"cmp"
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/saved"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
)

// A Replacer is what one call may do about immutable fields.
type Replacer struct {
	Slot saved.Slot
	// Allow is the function of RecreateIf, or nil.
	Allow        func(live client.Object, fields []string) bool
	IsForeground bool
	// MustKeepPods says that the pods may go only one at a time.
	MustKeepPods bool
	// MakesCopies says that an option replaces the object with a verbatim copy, also without Allow.
	MakesCopies bool
	// HasGeneratedKeys says that the new object gets values from the old one, whatever is ignored.
	HasGeneratedKeys bool

	begun *begun
}

// An Attempt is a converge.Attempt that knows of replacements.
type Attempt struct {
	*converge.Attempt
	*Replacer

	found *saved.Copy
	// isHalfway says that the live object is after step 1, and that the attempt has not gone on from there.
	isHalfway bool
}

func (r *Replacer) mayReplace() bool { return r.Allow != nil || r.MakesCopies }

func (r *Replacer) recall() client.Object {
	if !r.mayReplace() {
		return nil
	}
	return r.Slot.Recall()
}

func (r *Replacer) forgetObject() {
	if r.recall() != nil {
		r.Slot.Remember(nil)
	}
}

// Previous returns the live object or, if there is none, the one that a create inherits from. It may be nil.
func (a *Attempt) Previous() client.Object {
	previous := cmp.Or(a.Live.Object, a.recall())
	if previous == nil && a.found != nil {
		previous = a.found.Object
	}
	return previous
}

// Write updates the live object, or creates it with what it inherits.
func (a *Attempt) Write(ctx context.Context, desired converge.Desired) (converge.Outcome, error) {
	if a.Live.Object != nil {
		return a.Update(ctx, desired)
	}
	inherited := converge.Inheritance{From: a.Previous()}
	if inherited.From != nil || a.hasClaimTemplates() { // so it takes over values, pods or claims, which would go with it
		if err := a.CheckOwnerStays(ctx); err != nil {
			return converge.Outcome{}, err
		}
	}
	if a.found != nil && a.Writer.Stores() {
		if err := a.createVerbatim(ctx); err != nil {
			return converge.Outcome{}, err
		}
		inherited.IsMarked, inherited.Settle = a.found.IsMarked, a.settle
	}
	if inherited.From == nil {
		var err error
		if inherited.From, err = a.countOrphans(ctx, desired); err != nil {
			return converge.Outcome{}, err
		}
	}
	out, err := a.Create(ctx, desired, inherited)
	if err == nil {
		a.forgetObject()
	}
	return out, err
}

// countOrphans returns what a new StatefulSet without a replica count inherits if it will adopt running pods, or nil.
// With the default of one it would delete them and, under whenScaled: Delete, their claims. No saved copy need be there, or be readable.
func (a *Attempt) countOrphans(ctx context.Context, desired converge.Desired) (client.Object, error) {
	if !a.hasClaimTemplates() {
		return nil, nil
	}
	set, err := statefulset.Of(desired.Object)
	if err != nil || set.Spec.Replicas != nil && !desired.Ignores("spec", "replicas") {
		return nil, err
	}
	last, replicas, err := statefulset.LastPod(ctx, &a.Reader, set, func(pod *corev1.Pod) bool {
		return metav1.GetControllerOfNoCopy(pod) == nil && pod.DeletionTimestamp == nil
	})
	policy := ptr.Deref(set.Spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	if kubeio.CannotRead(err) && policy.WhenScaled != appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		return nil, nil
	}
	if last == nil {
		return nil, err
	}
	set = set.DeepCopy()
	set.Spec.Replicas = &replicas
	return set, nil
}
