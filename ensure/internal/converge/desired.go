package converge

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Desired is an object as it is to be, with the options that say which of its fields count.
type Desired struct {
	Object     client.Object
	Ignore     []tree.Path
	Immutable  []tree.Path
	PathsHash  tree.Hash // of Ignore and Immutable
	CreateOnly bool
	TakeOver   []string
	// GeneratedKeys is the value of marks.GeneratedAnnotation.
	GeneratedKeys string
	// HasLiveValues says that Object was completed from the live one.
	HasLiveValues bool
	// MayBeCopied says that a change of an immutable field takes the whole live object.
	MayBeCopied bool
}

// Ignores reports whether the string that these names lead to is ignored.
func (d Desired) Ignores(names ...string) bool {
	if d.CreateOnly || len(d.Ignore) == 0 {
		return d.CreateOnly
	}
	root, field := &tree.Node{Kind: tree.Object}, tree.NewString(names[len(names)-1], "")
	root.Put(field, names[:len(names)-1]...)
	return slices.ContainsFunc(d.Ignore, func(path tree.Path) bool {
		return path.First(root).Any(func(n *tree.Node) bool { return n == field })
	})
}

// Edit makes d.Object a copy that may be modified, and returns it as a T. That is the copy itself, unless it is unstructured.
func Edit[T client.Object](d *Desired) (T, error) {
	if kubeio.IsUnstructured(d.Object) {
		// A copy would leave out what has no JSON form.
		if _, err := tree.Of(d.Object, reflect.TypeFor[T]().Elem()); err != nil {
			var none T
			return none, fmt.Errorf("the desired object cannot be sent: %w", err)
		}
	}
	d.Object = kubeio.Copy(d.Object)
	return kubeio.As[T](d.Object)
}

// Intent returns what the author of the desired object set. live is the live object, the one that is being replaced, or nil.
func (c *Call) Intent(desired Desired, live client.Object) (*plan.Intent, error) {
	observed := c.learned
	observed.Live = live
	return c.intent(desired, observed)
}

func (c *Call) intent(desired Desired, observed plan.Observed) (*plan.Intent, error) {
	if kubeio.IsMetadataOnly(desired.Object) {
		return nil, errors.New("PartialObjectMetadata cannot describe a desired object; use its own type, or an unstructured one")
	}
	reference, unwanted, err := c.Child.References(c.Namespace)
	if err != nil {
		return nil, err
	}
	return plan.NewIntent(plan.Request{
		Desired:       desired.Object,
		GVK:           c.GVK(),
		ClusterScoped: c.Namespace == "",
		Manager:       c.Set.Cluster.Manager,
		Set:           c.Set.Owner.Label,
		Owner:         reference,
		Disown:        unwanted,
		Policy:        c.Child.Policy,
		GeneratedKeys: desired.GeneratedKeys,
		Ignore:        desired.Ignore,
		CreateOnly:    desired.CreateOnly,
		TakeOver:      desired.TakeOver,
		Immutable:     desired.Immutable,
		Observed:      observed,
	})
}

// hash covers all that goes into an intent. It is zero if the desired object has no JSON form.
func (c *Call) hash(desired Desired) tree.Hash {
	h := c.Set.Owner.Hash().Text(c.Version).Number(uint64(desired.PathsHash)).Number(uint64(c.Child.Reference)).Text(string(c.Child.Policy)).Text(desired.GeneratedKeys).Flag(desired.CreateOnly)
	for _, manager := range desired.TakeOver {
		h = h.Text(manager)
	}
	h, ok := h.Object(desired.Object)
	if !ok {
		return 0
	}
	return h
}
