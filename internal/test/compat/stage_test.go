package compat

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/storage"
)

// A stage is a namespace of a real cluster, named after its situation.
type stage struct {
	t     *testing.T
	c     client.WithWatch
	owner *corev1.ConfigMap
	set   string
}

func recordSituations(t *testing.T, c client.WithWatch, dir string) {
	cluster.Must(t, storage.Install(t.Context(), c))
	for name, situation := range situations {
		s := &stage{t, c, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "owner"}}, situation.set}
		cluster.Must(t, errors.Join(c.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}), c.Create(t.Context(), s.owner)))
		go storage.Serve(t.Context(), c, name)
		if situation.leave == nil {
			situation.leave = (*stage).settle
		}
		situation.leave(s, situation.program)
		saveSnapshot(t, c, name, filepath.Join(dir, name+".yaml"))
	}
}

func (s *stage) settle(p program) {
	for range 2 { // the second stores what the first has seen
		cluster.Eventually(s.t, func() error {
			return errors.Join(p.run(s.t.Context(), s.c, s.owner.Namespace, s.set), storage.Provision(s.t.Context(), s.c, s.owner.Namespace))
		})
	}
}

func (s *stage) applyAsKubectl(obj runtime.ApplyConfiguration) {
	cluster.Must(s.t, s.c.Apply(s.t.Context(), obj, client.FieldOwner("kubectl")))
}

// dieAfterDeleting runs p until it has deleted "main", and lets none of its later writes through.
func (s *stage) dieAfterDeleting(kind client.Object, p program) {
	isDead := false
	dying := interceptor.NewClient(s.c, interceptor.Funcs{
		Delete: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.DeleteOption) error {
			if isDead {
				return errors.New("dead")
			}
			err := c.Delete(ctx, obj, opts...)
			isDryRun := len((&client.DeleteOptions{}).ApplyOptions(opts).DryRun) > 0
			isDead = err == nil && obj.GetName() == "main" && !isDryRun
			return err
		},
		Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
			if isDead {
				return errors.New("dead")
			}
			return c.Patch(ctx, obj, patch, opts...)
		},
	})
	cluster.Eventually(s.t, func() error {
		var last error
		if !isDead {
			last = p.run(s.t.Context(), dying, s.owner.Namespace, s.set)
		}
		if !apierrors.IsNotFound(s.c.Get(s.t.Context(), client.ObjectKey{Namespace: s.owner.Namespace, Name: "main"}, kind)) {
			return errors.Join(errors.New("it is still there"), last)
		}
		return nil
	})
}

// dieAfterCreating runs p until "main" exists, and lets none of its later writes through.
func (s *stage) dieAfterCreating(kind client.Object, p program) {
	find := func() error {
		return s.c.Get(s.t.Context(), client.ObjectKey{Namespace: s.owner.Namespace, Name: "main"}, kind)
	}
	dying := interceptor.NewClient(s.c, interceptor.Funcs{
		Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
			if find() == nil {
				return errors.New("dead")
			}
			return c.Patch(ctx, obj, patch, opts...)
		},
	})
	err := p.run(s.t.Context(), dying, s.owner.Namespace, s.set)
	if find() != nil {
		s.t.Fatalf("it has not been created: %v", err)
	}
}

// dieWhileRepairingALabel edits the Deployment "main", and keeps its status
// changing, so that p repairs it by two patches. Only the first gets through.
func (s *stage) dieWhileRepairingALabel(key string, p program) {
	main := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.owner.Namespace, Name: "main"}}
	edit := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:"edited"}}}`, key))
	cluster.Must(s.t, s.c.Patch(s.t.Context(), main, edit, client.FieldOwner("editor")))

	writes := 0
	dying := interceptor.NewClient(s.c, interceptor.Funcs{
		Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
			writes++
			status := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"collisionCount":%d}}`, writes))
			cluster.Must(s.t, c.Status().Patch(ctx, main, status))
			if main.Labels[key] != "edited" {
				return errors.New("dead")
			}
			return c.Patch(ctx, obj, patch, opts...)
		},
	})
	cluster.Eventually(s.t, func() error {
		err := p.run(s.t.Context(), dying, s.owner.Namespace, s.set)
		if main.Labels[key] == "edited" {
			return errors.Join(errors.New("it is not repaired"), err)
		}
		return nil
	})
}

// createWithASharedSecurityContext names d "main". Its runAsUser is old-operator's, and its fsGroup is an editor's.
func (s *stage) createWithASharedSecurityContext(d *appsv1.Deployment) {
	d.Namespace, d.Name = s.owner.Namespace, "main"
	d.Spec.Template.Spec.SecurityContext = &corev1.PodSecurityContext{RunAsUser: ptr.To[int64](1000)}
	cluster.Must(s.t, s.c.Create(s.t.Context(), d, client.FieldOwner("old-operator")))
	s.editPodSpec(`{"securityContext":{"fsGroup":999}}`)
}

func (s *stage) editPodSpec(patch string) {
	main := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.owner.Namespace, Name: "main"}}
	edit := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"template":{"spec":%s}}}`, patch))
	cluster.Must(s.t, s.c.Patch(s.t.Context(), main, edit, client.FieldOwner("editor")))
}

// dieBetweenTwoWrites runs p until the first of its two writes is through.
func (s *stage) dieBetweenTwoWrites(p program) {
	isDead := false
	dying := interceptor.NewClient(s.c, interceptor.Funcs{
		Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
			if isDead {
				return errors.New("dead")
			}
			err := c.Patch(ctx, obj, patch, opts...)
			isDryRun := len((&client.PatchOptions{}).ApplyOptions(opts).DryRun) > 0
			isDead = err == nil && patch.Type() == types.JSONPatchType && !isDryRun
			return err
		},
	})
	cluster.Eventually(s.t, func() error {
		err := p.run(s.t.Context(), dying, s.owner.Namespace, s.set)
		if !isDead {
			return errors.Join(errors.New("nothing has been patched"), err)
		}
		return nil
	})
}

// scaleDownToDelete is the first call of an Absent. An idle claim refers to the StatefulSet, as after a scale-down under whenDeleted: Delete.
func (s *stage) scaleDownToDelete() {
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: s.owner.Namespace, Name: "main"}}
	cluster.Must(s.t, s.c.Get(s.t.Context(), client.ObjectKeyFromObject(set), set))
	idle := set.Spec.VolumeClaimTemplates[0].DeepCopy()
	idle.Namespace, idle.Name = set.Namespace, "data-main-2"
	idle.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))}
	cluster.Must(s.t, s.c.Create(s.t.Context(), idle))

	result, err := ensure.New(s.c, "shop-operator").For(s.owner).Absent(s.t.Context(), set)
	if err != nil || result.Action != ensure.Updated {
		s.t.Fatalf("want it scaled down, got %s: %v", result.Action, err)
	}
}

// deleteOwner returns once the garbage collector has done its part.
func (s *stage) deleteOwner(policy metav1.DeletionPropagation) {
	// It orphans only the dependents that it has seen, so it must first have collected a later one.
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.owner.Namespace, Name: "probe"}}
	probe.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "gone", UID: "gone"}}
	cluster.Must(s.t, s.c.Create(s.t.Context(), probe))
	cluster.Eventually(s.t, func() error {
		if !apierrors.IsNotFound(s.c.Get(s.t.Context(), client.ObjectKeyFromObject(probe), probe)) {
			return errors.New("the probe is still there")
		}
		return nil
	})

	cluster.Must(s.t, s.c.Delete(s.t.Context(), s.owner, client.PropagationPolicy(policy)))
	cluster.Eventually(s.t, func() error {
		err := s.c.Get(s.t.Context(), client.ObjectKeyFromObject(s.owner), s.owner)
		if slices.Contains(s.owner.Finalizers, metav1.FinalizerOrphanDependents) {
			return fmt.Errorf("the finalizers are %v", s.owner.Finalizers)
		}
		return err
	})
}
