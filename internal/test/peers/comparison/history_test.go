package comparison

import (
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

// A history is one situation, played through one way.
type history struct {
	*rig
	situation
	t          *testing.T
	objectName string
	owner      client.Object
	edits      []change // by others
}

// An outcome keeps the result apart from what it cost.
type outcome struct {
	verdict verdict
	// hasAddition says that someone added to the object. It follows from the situation alone.
	hasAddition bool
	// The requests of the first and of the third reconcile of the last desired object.
	firstRequests, restingRequests int
}

func (h *history) play() outcome {
	h.owner = h.newOwner(h.t, h.env.Namespace, h.objectName)
	if h.admission != nil {
		install(h.admission)(h)
	}
	if h.created == nil {
		h.created = reconcileFirst
	}
	h.created(h)
	for _, step := range h.then {
		step(h)
	}

	before, desired := h.settle(), h.desired(h.to)
	// A way may need two reconciles, as when one deletes the object and the next creates it. The third shows it at rest.
	var requests [3]int
	var err error
	for i := range requests {
		requests[i], err = h.reconcile(desired)
	}
	result := outcome{firstRequests: requests[0], restingRequests: requests[2]}
	result.verdict, result.hasAddition = h.score(desired, before, err)
	return result
}

func (h *history) desired(c change) client.Object {
	obj := changed(h.object(), c)
	obj.SetNamespace(h.owner.GetNamespace())
	obj.SetName(h.objectName)
	labels := map[string]string{"app": "web"}
	if h.admission != nil {
		labels[historyLabel] = h.objectName
	}
	obj.SetLabels(labels)
	return obj
}

// reconcile runs a new process, so that no way gains from its memory. It returns the number of requests.
func (h *history) reconcile(desired client.Object) (int, error) {
	operator := ways.Operator{Client: h.cached, APIReader: h.direct, Owner: h.owner, MayReplace: h.mayReplace}
	var err error
	// A controller would try again after a conflict with an update of the status.
	for range 10 {
		h.settle()
		call, prepareErr := h.way.Start(operator)(changed(desired))
		cluster.Must(h.t, prepareErr)
		h.requests.Take()
		err = call(h.t.Context())
		if !apierrors.IsConflict(err) {
			break
		}
	}
	return len(h.requests.Take()), err
}

// settle returns the object once its controller is done with it and the cache has caught up, or nil if there is none.
func (h *history) settle() client.Object {
	desired := h.desired(nil)
	key := client.ObjectKeyFromObject(desired)
	var live client.Object
	cluster.Eventually(h.t, func() error {
		live = ways.Blank(desired)
		cached := ways.Blank(desired)
		cluster.Must(h.t, client.IgnoreNotFound(h.admin.Get(h.t.Context(), key, live)))
		cluster.Must(h.t, client.IgnoreNotFound(h.cached.Get(h.t.Context(), key, cached)))
		switch {
		case cached.GetResourceVersion() != live.GetResourceVersion():
			return errors.New("the cache is behind")
		case live.GetResourceVersion() == "":
			live = nil
		case live.GetDeletionTimestamp() != nil:
			return errors.New("the object is being deleted")
		case !observed(live):
			return errors.New("its controller has yet to write the status")
		}
		return nil
	})
	return live
}

func observed(obj client.Object) bool {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		return obj.Status.ObservedGeneration == obj.Generation
	case *appsv1.StatefulSet:
		return obj.Status.ObservedGeneration == obj.Generation
	case *batchv1.Job:
		return len(obj.Status.Conditions) > 0 // Suspended
	}
	return true
}
