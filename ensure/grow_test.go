package ensure_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/storage"
	"github.com/workloadkit/workloadkit/readiness"
)

var grow = ensure.GrowClaims()

// canary is a rollout that stops after one of two pods.
var canary = all(image("web:2"), on(func(s *appsv1.StatefulSet) {
	s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: ptr.To[int32](1)}
}))

func inClass(name string) change {
	return claimSpec(func(s *corev1.PersistentVolumeClaimSpec) { s.StorageClassName = &name })
}

func database(changes ...change) *appsv1.StatefulSet {
	return statefulSet(scaled(2), claimTemplate, inClass(storage.Expandable), all(changes...))
}

func requesting(size string) change {
	return on(func(c *corev1.PersistentVolumeClaim) { c.Spec.Resources.Requests["storage"] = resource.MustParse(size) })
}

var deletesWhenScaled = on(func(s *appsv1.StatefulSet) {
	if s.Spec.PersistentVolumeClaimRetentionPolicy == nil {
		s.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{}
	}
	s.Spec.PersistentVolumeClaimRetentionPolicy.WhenScaled = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
})

func (w *world) bindClaims() {
	w.t.Helper()
	must(w.t, storage.Install(w.ctx, w.admin))
	cluster.Eventually(w.t, func() error { return storage.Provision(w.ctx, w.admin, w.Namespace) })
}

func (w *world) expandVolumes() {
	w.t.Helper()
	cluster.Eventually(w.t, func() error { return storage.Expand(w.ctx, w.admin, w.Namespace) })
}

// start returns once the StatefulSet is ready, and its claims are bound.
func (w *world) start(obj client.Object, opts ...ensure.Option) {
	w.t.Helper()
	w.untilReady(obj, opts...)
	w.bindClaims()
	w.changes = nil
}

// untilReason calls as a controller would, and returns the status.
func (w *world) untilReason(reason string, obj client.Object, opts ...ensure.Option) (status readiness.Status) {
	w.t.Helper()
	cluster.Eventually(w.t, func() error {
		result, err := w.try(obj, opts...)
		must(w.t, err)
		if status = result.Status; status.Reason != reason {
			return fmt.Errorf("%s: %s", status.Reason, status.Message)
		}
		return nil
	})
	return status
}

// growTo goes through a whole growth.
func (w *world) growTo(obj client.Object, opts ...ensure.Option) {
	w.t.Helper()
	opts = append(opts, grow)
	w.untilReason(ensure.ReasonResizing, obj, opts...)
	// The driver keeps at it, as a real one does. The first call that waits need not have grown every claim.
	cluster.Eventually(w.t, func() error {
		w.expandVolumes()
		result, err := w.try(obj, opts...)
		must(w.t, err)
		return result.Status.Err()
	})
}

func (w *world) requestedSizes() string {
	w.t.Helper()
	var claims corev1.PersistentVolumeClaimList
	must(w.t, w.admin.List(w.ctx, &claims, client.InNamespace(w.Namespace)))
	var sizes []string
	for _, claim := range claims.Items {
		sizes = append(sizes, claim.Name+"="+claim.Spec.Resources.Requests.Storage().String())
	}
	return strings.Join(sizes, " ")
}

// keepsPodsAndClaims returns a check that the same pods and claims are there.
func (w *world) keepsPodsAndClaims() (check func()) {
	pods, claims := w.uidsOf(&corev1.PodList{}), w.claimUIDs()
	return func() {
		w.t.Helper()
		equal(w.t, "pods", pods, w.uidsOf(&corev1.PodList{}))
		equal(w.t, "claims", claims, w.claimUIDs())
	}
}

// refuses expects an error, and that nothing has changed.
func (w *world) refuses(obj client.Object, opts []ensure.Option, says ...string) error {
	w.t.Helper()
	old, sizes := w.live(obj), w.requestedSizes()
	_, err := w.try(obj, opts...)
	mentions(w.t, err, says...)
	w.isStill(old)
	equal(w.t, "the object", content(w.t, old), content(w.t, w.live(obj)))
	equal(w.t, "sizes", sizes, w.requestedSizes())
	equal(w.t, "handovers", nil, w.handovers())
	return err
}

// isAtLeast compares the server's minor version.
func (w *world) isAtLeast(minor uint) bool {
	info, err := discovery.NewDiscoveryClientForConfigOrDie(w.Config).ServerVersion()
	must(w.t, err)
	return version.MustParseGeneric(info.GitVersion).Minor() >= minor
}

func TestGrowClaims(t *testing.T) {
	larger := database(claimSize("2Gi"))
	eachInItsWorld(t, map[string]func(*world){
		"claims grow under running pods, with no more than the stated rights": func(w *world) {
			obj := database(whenDeleted("Delete"))
			w.withRights([]rbacv1.PolicyRule{
				{APIGroups: []string{""}, Resources: []string{"persistentvolumeclaims"}, Verbs: []string{"list", "patch"}},
				revisionsWithout("")[0], revisionsWithout("")[1],
			}, obj)
			w.start(with(obj, scaled(3)), grow)
			w.untilReady(obj, grow)
			w.awaitPods(2)
			w.edit(editor, claimOf(obj, 1), requesting("5Gi"))
			old, check := w.live(obj), w.keepsPodsAndClaims()

			obj = with(obj, claimSize("2Gi"))
			w.changes = nil
			status := w.untilReason(ensure.ReasonResizing, obj, grow, ensure.Foreground())
			mentions(w.t, status.Err(), "StatefulSet "+w.Namespace+"/web: claim data-web-0 has 1Gi of 2Gi")
			w.restart()
			w.awaitReady(obj)
			w.sync(obj)
			equal(w.t, "after a restart", ensure.ReasonResizing, w.ensure(obj, ensure.Unchanged, grow).Status.Reason)
			w.growTo(obj)

			equal(w.t, "sizes", "data-web-0=2Gi data-web-1=5Gi data-web-2=2Gi", w.requestedSizes())
			equal(w.t, "reported", []string{"Updated data-web-0", "Updated data-web-2"}, w.reported("PersistentVolumeClaim"))
			for _, change := range w.changes {
				equal(w.t, "Restarts of "+change.String(), false, change.Restarts)
			}
			check()
			w.claimsOutlive(old, w.claimUIDs())
			w.equalsFreshCreate(with(obj, annotation("workloadkit/claim-sizes", "data=2Gi;0+2")))
			equal(w.t, "handovers", nil, w.handovers())
			w.settled(obj, grow)
		},
		"what others have added stays theirs, and a dropped field still goes": func(w *world) {
			obj := database(replicas(nil), deletesWhenScaled)
			theirs := all(container("sidecar"), podAnnotation("theirs", "1"), annotation("theirs", "1"))
			w.ensure(with(obj, label("dropped", "1")), ensure.Created, grow)
			w.edit(editor, obj, all(theirs, scaled(2)))
			w.awaitObserved(obj)
			w.start(with(obj, label("dropped", "1")), grow)
			check := w.keepsPodsAndClaims()

			obj = with(obj, claimSize("2Gi"))
			w.growTo(asUnstructured(w.t, obj))
			w.ensure(with(obj, label("a", "b")), ensure.Updated)
			w.equalsFreshCreate(with(obj, label("a", "b"), theirs, scaled(2)))
			check()
		},
		"a new image rolls out along with it": func(w *world) {
			w.start(database(), grow)
			w.growTo(with(larger, image("web:2")))
			w.awaitPod(podOf(larger, 0), "web:2", true)
			equal(w.t, "a restart was reported", true, strings.Contains(fmt.Sprint(w.changes), ".image"))
		},
		"during a rollout the claims grow, and the StatefulSet keeps its revisions": func(w *world) {
			w.start(database(), grow)
			w.untilReady(database(canary), grow)
			old, check := w.live(larger), w.keepsPodsAndClaims()
			w.growTo(with(larger, canary))
			w.untilReady(asUnstructured(w.t, with(larger, canary)), grow)
			equal(w.t, "sizes", "data-web-0=2Gi data-web-1=2Gi", w.requestedSizes())
			w.isStill(old)
			check()

			finished := with(larger, image("web:2"))
			cluster.Eventually(w.t, func() error {
				err := readyOrWhyNot(w.try(finished, grow))
				if live := w.live(finished); live == nil || live.GetUID() == old.GetUID() {
					return errors.New("it has not been replaced")
				}
				return err
			})
			equal(w.t, "template", "2Gi", w.live(finished).(*appsv1.StatefulSet).Spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage().String())
		},
		"a small claim that a scale-up brings into use is grown, also after a restart": func(w *world) {
			w.createAs(editor, with(claimOf(larger, 1), on(func(c *corev1.PersistentVolumeClaim) { c.Spec.StorageClassName = ptr.To(storage.Expandable) })), nil)
			w.start(with(larger, scaled(1)), grow)
			w.untilReady(with(larger, scaled(1)), grow)
			w.ensure(larger, ensure.Updated, grow)
			w.restart()
			w.sync(larger)
			w.growTo(larger)
			equal(w.t, "sizes", "data-web-0=2Gi data-web-1=2Gi", w.requestedSizes())
		},
		"with Recreate, another immutable field may change too": func(w *world) {
			w.start(database(), grow)
			check := w.keepsPodsAndClaims()
			w.growTo(with(larger, parallel), ensure.Recreate())
			equal(w.t, "sizes", "data-web-0=2Gi data-web-1=2Gi", w.requestedSizes())
			check()
		},
		"claims that a Recreate left small are grown": func(w *world) {
			w.start(database())
			w.converge(larger, ensure.Recreate())
			w.growTo(larger)
			equal(w.t, "sizes", "data-web-0=2Gi data-web-1=2Gi", w.requestedSizes())
		},
		"claims with similar names stay": func(w *world) {
			other := func(name string) change {
				return all(named(name), scaled(1), on(func(s *appsv1.StatefulSet) {
					s.Spec.Selector.MatchLabels["app"], s.Spec.Template.Labels["app"] = name, name
				}))
			}
			templates := on(func(s *appsv1.StatefulSet) {
				s.Spec.VolumeClaimTemplates = append(s.Spec.VolumeClaimTemplates, *with(&s.Spec.VolumeClaimTemplates[0], named("data-web")))
			})
			w.start(database(other("web-1")))
			w.start(database(scaled(1), templates), grow)
			w.growTo(database(scaled(1), templates, claimSize("2Gi")))
			equal(w.t, "sizes", "data-web-0=2Gi data-web-1-0=1Gi data-web-web-0=1Gi", w.requestedSizes())
		},
		"a claim that is not bound grows once it is": func(w *world) {
			must(w.t, storage.Install(w.ctx, w.admin))
			w.untilReady(database(), grow)
			mentions(w.t, w.untilReason(ensure.ReasonResizing, larger, grow).Err(), "claim data-web-0 can grow to 2Gi only once it is bound")
			w.bindClaims()
			w.growTo(larger)
			equal(w.t, "sizes", "data-web-0=2Gi data-web-1=2Gi", w.requestedSizes())
		},
		"the status names a claim that has failed, or needs a restart": func(w *world) {
			w.start(database(), grow)
			w.untilReason(ensure.ReasonResizing, larger, grow)
			report := func(ordinal int, condition string) {
				patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":%q,"status":"True","message":"no room"}]}}`, condition)
				must(w.t, w.admin.Status().Patch(w.ctx, w.here(claimOf(larger, ordinal)), client.RawPatch(types.MergePatchType, patch)))
			}
			report(0, "FileSystemResizePending")
			mentions(w.t, w.untilReason(ensure.ReasonFileSystemResizePending, larger, grow).Err(), "claim data-web-0", "restart pod web-0")
			report(1, "ControllerResizeError")
			status := w.untilReason(ensure.ReasonFileSystemResizePending, larger, grow)
			mentions(w.t, status.Err(), "claim data-web-1 has 1Gi of 2Gi, and waits for its volume to grow; ControllerResizeError: no room")
			infeasible := client.RawPatch(types.MergePatchType, []byte(`{"status":{"allocatedResourceStatuses":{"storage":"ControllerResizeInfeasible"}}}`))
			if !w.isAtLeast(32) {
				return
			}
			must(w.t, w.admin.Status().Patch(w.ctx, w.here(claimOf(larger, 1)), infeasible))
			status = w.untilReason(ensure.ReasonResizeFailed, larger, grow)
			mentions(w.t, status.Err(), "claim data-web-1 has 1Gi of 2Gi, and cannot grow: ControllerResizeError: no room")
			equal(w.t, "state", readiness.Failed, status.State)
		},
		"a size that was never reached is corrected, or taken back": func(w *world) {
			w.start(database(), grow)
			check := w.keepsPodsAndClaims()
			for _, size := range []string{"1Gi", "10Gi"} {
				w.untilReason(ensure.ReasonResizing, database(claimSize("10Ti")), grow)
				obj := database(claimSize(size), label("size", size))
				cluster.Eventually(w.t, func() error {
					_, err := w.try(obj, grow)
					must(w.t, err)
					if live := w.live(obj); live == nil || live.GetLabels()["size"] != size {
						return errors.New("later changes are blocked")
					}
					return nil
				})
			}
			if w.isAtLeast(32) {
				equal(w.t, "sizes", "data-web-0=10Gi data-web-1=10Gi", w.requestedSizes())
			}
			w.growTo(database(claimSize("10Gi")))
			check()
		},
		"a mistake in a template's first values is corrected, and the status names the claim that has it": func(w *world) {
			must(w.t, storage.Install(w.ctx, w.admin))
			readMany := claimSpec(func(s *corev1.PersistentVolumeClaimSpec) { s.AccessModes[0] = corev1.ReadWriteMany })
			for _, typo := range []change{claimSize("10Ti"), inClass("typo"), readMany} {
				obj := database(scaled(1), freshName(), on(func(s *appsv1.StatefulSet) {
					s.Spec.Selector.MatchLabels["app"], s.Spec.Template.Labels["app"] = s.Name, s.Name
				}))
				w.untilReady(with(obj, typo), grow)
				cluster.Eventually(w.t, func() error {
					result, err := w.try(obj, grow)
					must(w.t, err)
					if !strings.Contains(result.Status.Message, "claim "+claimOf(obj, 0).Name+" is not bound, and asks for something else") {
						return errors.New(result.Status.Message)
					}
					return nil
				})
			}
		},
		"what else may change on a claim reaches it": func(w *world) {
			w.start(database(), grow)
			check := w.keepsPodsAndClaims()
			obj := database(on(func(s *appsv1.StatefulSet) {
				template := &s.Spec.VolumeClaimTemplates[0]
				template.Labels, template.Annotations = map[string]string{"backup": "daily", "app": "other"}, map[string]string{"note": "1"}
			}))
			if w.isAtLeast(34) {
				obj = with(obj, claimSpec(func(s *corev1.PersistentVolumeClaimSpec) { s.VolumeAttributesClassName = ptr.To("fast") }))
				mentions(w.t, w.untilReason(ensure.ReasonResizing, obj, grow).Err(), "waits for the attributes of class fast")
				w.expandVolumes()
			}
			w.untilReady(obj, grow)
			claim, template := w.live(claimOf(obj, 1)).(*corev1.PersistentVolumeClaim), obj.Spec.VolumeClaimTemplates[0]
			equal(w.t, "labels and annotations", "daily web 1", claim.Labels["backup"]+" "+claim.Labels["app"]+" "+claim.Annotations["note"])
			equal(w.t, "attributes", template.Spec.VolumeAttributesClassName, claim.Spec.VolumeAttributesClassName)
			check()
			w.converge(obj, grow)
			w.settled(obj, grow)
		},
		"a claim that someone makes larger at the last moment stays so": func(w *world) {
			w.start(database(), grow)
			w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "data-web-0") && !r.URL.Query().Has("dryRun") {
					w.edit(editor, claimOf(larger, 0), requesting("5Gi"))
				}
				return next.RoundTrip(r)
			}
			w.growTo(larger)
			equal(w.t, "sizes", "data-web-0=5Gi data-web-1=2Gi", w.requestedSizes())
		},
		"a dry run and a stale owner change nothing": func(w *world) {
			w.start(database(), grow)
			old := w.live(larger)
			result, err := w.set(ensure.DryRun()).Object(w.ctx, w.here(larger), grow)
			must(w.t, err)
			equal(w.t, "dry run", resultSummary{ensure.Deleted, []string{"spec.volumeClaimTemplates"}, false}, summary(result))
			equal(w.t, "reported", []string{"Updated data-web-0", "Updated data-web-1"}, w.reported("PersistentVolumeClaim"))
			w.edit(editor, w.owner, label("a", "b"))
			w.ensure(larger, ensure.Skipped, grow)
			equal(w.t, "the object", content(w.t, old), content(w.t, w.live(larger)))
			equal(w.t, "sizes", "data-web-0=1Gi data-web-1=1Gi", w.requestedSizes())
			equal(w.t, "handovers", nil, w.handovers())
		},
	})
}

func TestGrowClaimsRefuses(t *testing.T) {
	type options = []ensure.Option
	larger := database(claimSize("2Gi"))
	isImmutable := func(w *world, err error) {
		w.t.Helper()
		equal(w.t, "it is an ImmutableError", true, errors.As(err, new(*ensure.ImmutableError)))
	}
	eachInItsWorld(t, map[string]func(*world){
		"changes that are no growth": func(w *world) {
			w.start(database(), grow)
			readMany := claimSpec(func(s *corev1.PersistentVolumeClaimSpec) { s.AccessModes[0] = corev1.ReadWriteMany })
			isImmutable(w, w.refuses(larger, nil, "use ensure.GrowClaims"))
			isImmutable(w, w.refuses(database(claimSize("500Mi")), options{grow}, "data asks for 500Mi after 1Gi", "cannot shrink"))
			isImmutable(w, w.refuses(database(claimSize("500Mi")), options{grow, ensure.Recreate()}, "cannot shrink"))
			isImmutable(w, w.refuses(with(larger, readMany), options{grow}, "accessModes"))
			isImmutable(w, w.refuses(with(larger, inClass(storage.Fixed)), options{grow}, "storageClassName"))
			isImmutable(w, w.refuses(with(larger, parallel), options{grow}, "podManagementPolicy"))
			// Kubernetes 1.29 would accept an invalid pod template in a StatefulSet.
			invalid := on(func(s *appsv1.StatefulSet) { s.Spec.MinReadySeconds = -1 })
			_ = w.refuses(with(larger, invalid), options{grow}, "Invalid value")
		},
		"a class that cannot expand, also if only one claim has it": func(w *world) {
			w.createAs(editor, with(claimOf(larger, 1), on(func(c *corev1.PersistentVolumeClaim) {
				c.Spec.StorageClassName = database(inClass(storage.Fixed)).Spec.VolumeClaimTemplates[0].Spec.StorageClassName
			})), nil)
			w.bindClaims()
			w.start(database(), grow)
			w.withRightsOn(larger, w.owner, volumeClaim())
			isImmutable(w, w.refuses(larger, options{grow}, "claim data-web-1 cannot grow", "class fixed does not allow"))
		},
		"a quota that fits each claim, and not all": func(w *world) {
			w.start(database(), grow)
			quota := w.createAs(editor, &corev1.ResourceQuota{
				ObjectMeta: web, Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourceRequestsStorage: resource.MustParse("10Gi")}},
			}, nil)
			cluster.Eventually(w.t, func() error { return readiness.FieldSet("status.used")(w.live(quota)).Err() })
			isImmutable(w, w.refuses(database(claimSize("7Gi")), options{grow}, "together would exceed the quota web", "raise the quota"))
			w.growTo(database(claimSize("5Gi")))
		},
		"without the right to save the old object": func(w *world) {
			w.start(database(), grow)
			w.withRights(revisionsWithout("delete"), larger, volumeClaim())
			_ = w.refuses(larger, options{grow}, `cannot delete resource "controllerrevisions"`, "grant it")
		},
		"a class that cannot expand, during a rollout": func(w *world) {
			obj := database(inClass(storage.Fixed))
			w.start(obj, grow)
			w.untilReady(with(obj, canary), grow)
			isImmutable(w, w.refuses(with(obj, canary, claimSize("2Gi")), options{grow}, "class fixed does not allow"))
		},
		"if a policy would not accept the copy": func(w *world) {
			w.admit(database(), func(operation admissionv1.Operation, obj client.Object) error {
				if _, isCopy := obj.GetAnnotations()["workloadkit/handover"]; isCopy && operation == admissionv1.Create {
					return errors.New("unknown annotation")
				}
				return nil
			})
			w.start(database(), grow)
			_ = w.refuses(larger, options{grow}, "unknown annotation")
		},
		"during a freeze": func(w *world) {
			w.freeze(statefulSet())
			w.start(database(), grow)
			w.edit(editor, larger, duringFreeze)
			_ = w.refuses(larger, options{grow}, freezeMessage)
		},
		"if a webhook would restart the pods": func(w *world) {
			var resolved atomic.Int64
			w.webhookOn("CREATE", larger, func(obj client.Object) error {
				image(fmt.Sprint("web:build-", resolved.Add(1)))(obj)
				return nil
			})
			w.start(database(), grow)
			isImmutable(w, w.refuses(larger, options{grow}, "would restart its pods", "add ensure.Recreate"))
		},
	})
}

func TestGrowClaimsOnAClaim(t *testing.T) {
	claimIn := func(class string) *corev1.PersistentVolumeClaim {
		return with(volumeClaim(), on(func(c *corev1.PersistentVolumeClaim) { c.Spec.StorageClassName = &class }))
	}
	atLeast := func(form func(*world, client.Object) client.Object) func(*world) {
		return func(w *world) {
			sized := func(size string) client.Object { return form(w, with(claimIn(storage.Expandable), requesting(size))) }
			w.ensure(sized("1Gi"), ensure.Created, grow)
			mentions(w.t, w.ensure(sized("2Gi"), ensure.Unchanged, grow).Status.Err(), "only once it is bound")
			w.bindClaims()
			w.sync(sized("2Gi"))
			mentions(w.t, w.ensure(sized("2Gi"), ensure.Updated, grow).Status.Err(), "PersistentVolumeClaim "+w.Namespace+"/data: has 1Gi of 2Gi")
			w.growTo(sized("2Gi"))
			w.settled(sized("1Gi"), grow)

			w.edit(editor, volumeClaim(), requesting("5Gi"))
			w.converge(sized("2Gi"), grow)
			w.untilReady(sized("2Gi"), grow)
			equal(w.t, "size", "data=5Gi", w.requestedSizes())
		}
	}
	eachInItsWorld(t, map[string]func(*world){
		"typed":        atLeast(func(_ *world, obj client.Object) client.Object { return obj }),
		"unstructured": atLeast(func(w *world, obj client.Object) client.Object { return asUnstructured(w.t, obj) }),
		"a size that has failed is corrected": func(w *world) {
			if !w.isAtLeast(32) {
				return
			}
			sized := func(size string) client.Object { return with(claimIn(storage.Expandable), requesting(size)) }
			w.ensure(sized("1Gi"), ensure.Created, grow)
			w.bindClaims()
			w.untilReason(ensure.ReasonResizing, sized("10Ti"), grow)
			w.converge(sized("10Ti"), grow)
			infeasible := client.RawPatch(types.MergePatchType, []byte(`{"status":{"allocatedResourceStatuses":{"storage":"ControllerResizeInfeasible"}}}`))
			must(w.t, w.admin.Status().Patch(w.ctx, w.here(volumeClaim()), infeasible))
			w.sync(volumeClaim())
			w.ensure(sized("10Gi"), ensure.Updated, grow)
			equal(w.t, "size", "data=10Gi", w.requestedSizes())
		},
		"its class cannot expand": func(w *world) {
			w.ensure(claimIn(storage.Fixed), ensure.Created, grow)
			w.bindClaims()
			w.sync(volumeClaim())
			_ = w.refuses(with(claimIn(storage.Fixed), requesting("2Gi")), []ensure.Option{grow}, "allow volume expansion")
		},
	})
}
