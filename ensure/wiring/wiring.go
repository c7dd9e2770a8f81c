// Package wiring sets a controller up for workloadkit in one call.
//
// [New] takes the kind that you reconcile and the kinds of its children. It checks the
// operator's rights, and returns a [Kit] and controller-runtime's builder with every watch
// in place. In each reconcile, get a set from [Kit.For], fill it, and return its Report.
//
// A Kit has caches of its own, so the filters of the manager's cache cannot hide a child or
// an input from it. They hold the children that have [ensure.SetLabel], and of other Secrets
// and ConfigMaps only names, labels and versions.
package wiring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// Config describes a controller. Its objects only name kinds, and are not modified.
// Each is of a Go type in the scheme, or unstructured with its apiVersion and kind set.
type Config struct {
	// Name is the field manager, by which the controller knows its objects. Never change it.
	Name string
	// For is the kind that the controller reconciles, the owner.
	For client.Object
	// Children are the kinds that the controller ensures, in the Go types that it uses for
	// them. They are watched, cached and pruned. A set refuses an object of any other kind.
	//
	// They can be the very objects that you give to [ensure.Set.All]. A kind may be named twice,
	// and one whose CustomResourceDefinition is among them is watched from when it exists.
	Children []client.Object
	// OptionalChildren are kinds whose CustomResourceDefinition may be absent. Ensure
	// them with [ensure.IfInstalled]. Each is watched from when it is found to be installed.
	OptionalChildren []client.Object

	// Finalizer, if not empty, gives every set an [ensure.Finalizer] of this name. It is
	// for children that are cluster-scoped, or in another namespace than their owner. A
	// set that is [ensure.Named] adds its name.
	Finalizer string
	// Namespaces limits the Kit's watches, its pruning, and the rights that it needs, to these.
	// The default is all. Set it if you limit the manager's cache to some.
	Namespaces []string
	// NoInputs is for a controller that never calls [Kit.Stamp]. It then needs no watch on
	// Secrets and ConfigMaps, and no right to them.
	NoInputs bool
	// EnsurerOptions are further settings of the Kit's Ensurer, such as a hook.
	EnsurerOptions []ensure.EnsurerOption
}

// New returns a Kit, and a builder that watches the owners, their children and their inputs.
// Add watches and options of your own to it, and pass your reconciler to its Complete.
// Call New once per controller, before the manager starts.
//
// If the operator lacks a right that it cannot do without, the error lists the RBAC rules
// to add. Other missing rights are logged in the same way.
func New(ctx context.Context, mgr manager.Manager, config Config) (*Kit, *builder.Builder, error) {
	if kube.IsNil(mgr) {
		return nil, nil, errors.New("wiring.New: the manager is nil; check the error of the call that made it")
	}
	kit, controller, err := wire(ctx, mgr, config)
	if err != nil {
		return nil, nil, fmt.Errorf("setting up the controller %q: %w", config.Name, err)
	}
	return kit, controller, nil
}

func wire(ctx context.Context, mgr manager.Manager, config Config) (*Kit, *builder.Builder, error) {
	kit, err := newKit(mgr.GetScheme(), config)
	if err != nil {
		return nil, nil, err
	}
	rights, err := newRightsChecker(mgr, kit.config)
	if err != nil {
		return nil, nil, err
	}
	if err := rights.checkAtStart(ctx, kit); err != nil {
		return nil, nil, err
	}
	children, err := addChildrenCache(mgr, kit)
	if err != nil {
		return nil, nil, err
	}

	kit.apiReader = mgr.GetAPIReader()
	kit.owners.cache, kit.owners.kind = mgr.GetCache(), kit.owner.gvk.GroupKind()
	kit.owners.isNamespaced, err = apiutil.IsGVKNamespaced(kit.owner.gvk, mgr.GetRESTMapper())
	if err != nil {
		return nil, nil, err
	}
	watches := &childWatches{kit: kit, cache: children, rights: rights}
	kit.client = &kitClient{Client: mgr.GetClient(), kit: kit, children: children, owners: mgr.GetCache(), watches: watches}
	kit.setEnsurer(ensure.WithEvents(mgr.GetEventRecorder(reporterName(config.Name))), ensure.WithHook(counting(config.Name)))
	// With no kinds, this only finds what is wrong with the name.
	if err := kit.ensurer.Index(ctx, children); err != nil {
		return nil, nil, err
	}

	controller := builder.ControllerManagedBy(mgr).For(config.For).Watches(config.For, kit.noteOwners()).
		WatchesRawSource(source.Kind(mgr.GetCache(), config.For, kit.owners.forgetDeleted()))
	if err := watches.addTo(ctx, controller); err != nil {
		return nil, nil, err
	}
	if !config.NoInputs {
		kit.inputs, err = watchInputs(ctx, mgr, controller, kit.config.Namespaces, kit.owners.tracker)
	}
	return kit, controller, err
}

var notInReporter = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// reporterName returns a name that the server accepts in an event: a qualified one, with room for the host's.
func reporterName(name string) string {
	const limit = 63
	if len(name) <= limit && len(validation.IsQualifiedName(name)) == 0 {
		return name
	}
	name = notInReporter.ReplaceAllString(name, "-")
	return cmp.Or(strings.Trim(name[:min(len(name), limit)], "_.-"), "workloadkit")
}

// NewWithoutManager returns a Kit that reads through c, and has no watches, events or metrics.
// It is for table tests of a reconciler on a client from package ensuretest, and for a
// command that prints the plan of an [ensure.DryRun].
func NewWithoutManager(c client.Client, config Config) (*Kit, error) {
	if kube.IsNil(c) {
		return nil, errors.New("wiring.NewWithoutManager: the client is nil; get one from ensuretest.NewClient or client.New")
	}
	kit, err := newKit(c.Scheme(), config)
	if err != nil {
		return nil, fmt.Errorf("setting up the controller %q: %w", config.Name, err)
	}
	kit.apiReader = c
	kit.client = &kitClient{Client: c, kit: kit, children: c, owners: c}
	kit.setEnsurer()
	return kit, nil
}
