package ensure

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// Finalizer deletes, along with the owner, the children that the garbage collector
// cannot: those that are cluster-scoped or in another namespace, and so can have no
// owner reference. Their kinds must be given to [Prune]. name is such as
// "shop.example.com/children". Give each controller its own, and never change it. A set
// that is [Named] adds a dot and its name, as each set cleans up for itself.
//
// The finalizer goes on the owner before the first such child is written. When the owner
// is deleted, [Set.Finish] deletes those children, whatever error it is given, and takes
// the finalizer off once they are gone. Until then the status says what is in the way.
//
// To stop using a set, finish it empty and with [AllowEmpty]. The finalizer then comes off too.
//
// It never deletes data, such as a Namespace: the owner then stays until someone deletes
// that or removes its [SetLabel]. It spares what that very reconcile passes to [Set.Keep],
// so call Keep before anything that can return early. It spares all children if the owner is
// deleted with --cascade=orphan. To notice that, it keeps an empty ConfigMap beside the owner.
//
// It needs the rights to get and patch the owner, and to get, create and delete ConfigMaps.
func Finalizer(name string) SetOption { return func(s *setOptions) { s.finalizer = &name } }

// finalizerState is what one set has done about its finalizer.
type finalizerState struct {
	mu      sync.Mutex
	isOn    bool          // the server's owner has been seen to have it, and its witness
	patched client.Object // the owner after our patch, if the caller's copy was current before
	before  string        // the resourceVersion of that copy
}

func (s *Set) checkFinalizer() error {
	switch {
	case s.finalizer == nil:
		return nil
	case s.owner == nil:
		return errors.New("ensure.Finalizer needs an owner to go on; pass one to For")
	}
	if err := kube.CheckFinalizerName(*s.finalizer); err != nil {
		return fmt.Errorf("ensure.Finalizer %w", err)
	}
	return nil
}

// finalizerOfSet is a stored format. If two sets had one finalizer, the first to
// finish would take it off, and the children of the other would stay for ever.
func finalizerOfSet(finalizer, set string) string {
	if set == "" {
		return finalizer
	}
	if kube.CheckFinalizerName(finalizer+"."+set) == nil {
		return finalizer + "." + set
	}
	domain, _, _ := strings.Cut(finalizer, "/")
	sum := sha256.Sum256([]byte(finalizer + "." + set))
	return fmt.Sprintf("%s/set.%x", domain, sum[:10])
}

func (s *Set) hasFinalizer(owner client.Object) bool {
	return s.finalizer != nil && slices.Contains(owner.GetFinalizers(), *s.finalizer)
}

// needsFinalizer reports whether the call's object is one that the finalizer will find and delete.
func (c *call) needsFinalizer() bool {
	s := c.set
	if s.finalizer == nil || !s.isOutOfReach(c.namespace) {
		return false
	}
	looksEverywhere := len(s.pruneIn) == 0 || slices.Contains(s.pruneIn, metav1.NamespaceAll)
	if c.namespace != "" && !looksEverywhere && !slices.Contains(s.pruneIn, c.namespace) {
		return false
	}
	return slices.ContainsFunc(s.prune, func(list client.ObjectList) bool {
		kind, err := s.ensurer.listKindOf(list)
		return err == nil && kind.item.GroupKind() == c.GroupKind
	})
}

// requireFinalizer comes before any write of live, which is nil for a create. It
// returns "" and no error if the call may go on.
func (c *call) requireFinalizer(ctx context.Context, live client.Object) (waitFor string, _ error) {
	s := c.set
	if !c.needsFinalizer() || s.dryRun {
		return "", nil
	}
	// The cache may show an owner that has gone, and a new child would stay for ever.
	if live != nil && s.hasFinalizer(s.owner) {
		return "", nil
	}

	s.finalizing.mu.Lock()
	defer s.finalizing.mu.Unlock()
	if s.finalizing.isOn {
		return "", nil
	}
	current, err := s.readOwner(c.callerContext)
	if err != nil {
		return "", err
	}
	if !s.isStaying(current) {
		return ownerIsBeingDeleted, nil
	}
	if err := s.createWitness(ctx); err != nil {
		return "", err
	}
	if !s.hasFinalizer(current) {
		if err := s.setFinalizers(ctx, current, append(current.GetFinalizers(), *s.finalizer)); err != nil {
			return "", fmt.Errorf("adding the finalizer to its owner: %w", err)
		}
	}
	s.finalizing.isOn = true
	return "", nil
}

// isStaying takes the owner as the server has it, or nil.
func (s *Set) isStaying(current client.Object) bool {
	return current != nil && current.GetUID() == s.owner.GetUID() && current.GetDeletionTimestamp() == nil
}

// setFinalizers is pinned to current, so that it drops nobody else's. It needs s.finalizing.mu held.
func (s *Set) setFinalizers(ctx context.Context, current client.Object, finalizers []string) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string   `json:"resourceVersion"`
			Finalizers      []string `json:"finalizers"`
		} `json:"metadata"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.Finalizers = current.GetResourceVersion(), finalizers
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	reply := s.blankOwner()
	ctx = kube.WithoutSecretLogging(ctx, s.ownerKind.GroupKind())
	err = s.ensurer.client.Patch(ctx, reply, client.RawPatch(types.MergePatchType, data), client.FieldOwner(s.ensurer.manager), unobserved{})
	if err == nil {
		s.finalizing.patched, s.finalizing.before = reply, current.GetResourceVersion()
	}
	return err
}

// updateOwnersFinalizers lets the caller write the owner's status without a conflict with
// our patch. It waits for Finish, as calls may read the owner on other goroutines until then.
func (s *Set) updateOwnersFinalizers() {
	s.finalizing.mu.Lock()
	defer s.finalizing.mu.Unlock()
	patched := s.finalizing.patched
	if patched != nil && s.owner.GetResourceVersion() == s.finalizing.before {
		s.owner.SetFinalizers(patched.GetFinalizers())
		s.owner.SetResourceVersion(patched.GetResourceVersion())
	}
}
