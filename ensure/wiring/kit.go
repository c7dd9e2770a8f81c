package wiring

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/internal/link"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// A Kit is what one controller needs in its reconciles. It is safe for concurrent use.
type Kit struct {
	config     Config
	scheme     *runtime.Scheme
	namespaces []string // sorted, or only the empty one for all
	owner      kind
	children   []*childKind

	client     *kitClient
	apiReader  client.Reader
	inputs     cache.Cache // nil without a manager, or with NoInputs
	ensurer    *ensure.Ensurer
	setOptions []ensure.SetOption
	owners     *owners
}

func newKit(scheme *runtime.Scheme, config Config) (*Kit, error) {
	if config.Name == "" {
		return nil, errors.New("Config.Name is empty; give your controller a name, and keep it from release to release")
	}
	if slices.Contains(config.Namespaces, metav1.NamespaceAll) {
		config.Namespaces = nil // as from an empty WATCH_NAMESPACE
	}
	k := &Kit{config: config, scheme: scheme, namespaces: orAll(config.Namespaces), owners: newOwners()}
	var err error
	k.owner, err = kindOf(config.For, scheme)
	if err != nil {
		return nil, fmt.Errorf("Config.For: %w", err)
	}
	k.children, err = childKindsOf(config, scheme)
	if err != nil {
		return nil, err
	}

	for _, child := range k.children {
		k.setOptions = append(k.setOptions, ensure.Prune(child.list))
	}
	if config.Finalizer != "" {
		if err := kube.CheckFinalizerName(config.Finalizer); err != nil {
			return nil, fmt.Errorf("Config.Finalizer %w", err)
		}
		k.setOptions = append(k.setOptions, ensure.Finalizer(config.Finalizer))
	}
	return k, nil
}

func orAll(namespaces []string) []string {
	if len(namespaces) == 0 {
		return []string{metav1.NamespaceAll}
	}
	return slices.Compact(slices.Sorted(slices.Values(namespaces)))
}

func (k *Kit) setEnsurer(opts ...ensure.EnsurerOption) {
	opts = append(opts, ensure.WithAPIReader(directReader{k.apiReader, k.client}), ensure.WithExplain(), ensure.WithHook(k.owners.edits.note))
	k.ensurer = ensure.New(k.client, k.config.Name, append(opts, k.config.EnsurerOptions...)...)
	link.PruneIn(k.ensurer, k.namespaces) // the index makes that no dearer than the owner's namespace
}

// For returns the set of owner's children, for one reconcile. It prunes every kind of
// child, in all of Config.Namespaces unless you give [ensure.PruneIn]. A change
// of a child wakes the owner, also if the child has no owner reference.
func (k *Kit) For(owner client.Object, opts ...ensure.SetOption) *ensure.Set {
	set := k.ensurer.For(owner, slices.Concat(k.setOptions, opts)...)
	if known := link.Owner(set); known.Object != nil {
		k.owners.add(owner, known.Label)
	}
	return set
}

// noteOwners returns a handler for the owners that pass the builder's event filter. Their
// children then wake them, also if a reconcile has returned before For.
func (k *Kit) noteOwners() handler.EventHandler {
	note := func(owner client.Object) {
		k.owners.add(owner, marks.SetValue(k.config.Name, "", k.owners.kind, client.ObjectKeyFromObject(owner)))
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, _ requestQueue) { note(e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ requestQueue) { note(e.ObjectNew) },
	}
}

func (k *Kit) checkNamespace(namespace string) error {
	if _, isWatched := slices.BinarySearch(k.namespaces, namespace); isWatched || namespace == "" || len(k.config.Namespaces) == 0 {
		return nil
	}
	return wayout.ForAuthor(fmt.Errorf("the operator does not watch the namespace %s", namespace), "add it to wiring.Config.Namespaces")
}
