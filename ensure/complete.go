package ensure

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// Some options are for one kind, and make the desired object depend on the live
// one: a generated password is the one that is stored. They complete a copy of the
// caller's object in each attempt. From then on it is a desired object like any other.

var (
	secretKind = schema.GroupKind{Kind: "Secret"}
	jobKind    = schema.GroupKind{Group: "batch", Kind: "Job"}
)

// checkKind returns an error for an option that is not for the object's kind.
func (c *call) checkKind() error {
	for _, rule := range []struct {
		isGiven, fits bool
		option, kinds string
	}{
		{len(c.generated) > 0, c.GroupKind == secretKind, "Generate", "a Secret"},
		{len(c.derived) > 0, c.GroupKind == secretKind, "Derive", "a Secret"},
		{c.once != nil, c.GroupKind == jobKind, "Once", "a Job"},
		{c.replaceStuckPods, c.GroupKind == statefulSetKind, "ReplaceStuckPods", "a StatefulSet"},
		{c.growClaims, c.GroupKind == statefulSetKind || c.GroupKind == claimKind.GroupKind(), "GrowClaims", "a StatefulSet or a PersistentVolumeClaim"},
	} {
		if rule.isGiven && !rule.fits {
			return fmt.Errorf("ensure.%s is only for %s; drop the option from this call", rule.option, rule.kinds)
		}
	}
	return nil
}

// complete sets c.desired. live is nil if the object is to be created.
func (c *call) complete(ctx context.Context, live client.Object) error {
	switch {
	case c.fillsKeys():
		return c.completeSecret(live)
	case c.once != nil:
		return c.completeJob()
	case c.growClaims && c.GroupKind == statefulSetKind:
		return c.completeStatefulSet(ctx, live)
	case c.growClaims:
		return c.completeClaim(live)
	}
	return nil
}

// followUp does what options ask for once the object is as desired. before is what the attempt read, or nil.
func (c *call) followUp(ctx context.Context, before client.Object, out outcome) (_ outcome, err error) {
	if out.status != nil { // it is being replaced, or has to wait
		return out, nil
	}
	switch {
	case c.growClaims && c.GroupKind == statefulSetKind:
		out.waits, err = c.awaitVolumes(ctx, before)
	case c.growClaims:
		out.waits = c.volumeWaits()
	}
	if err == nil && c.replaceStuckPods && out.action == Unchanged {
		err = c.freeRollout(ctx, out.object)
	}
	if err != nil && out.action != Unchanged {
		c.unreported = &out
	}
	return out, err
}

// copyGiven makes c.desired a new copy of the caller's object, and returns it as a T.
// That is the copy itself, unless the object is unstructured.
func copyGiven[T client.Object](c *call) (T, error) {
	if isUnstructured(c.given) {
		// copyOf would leave out what has no JSON form.
		if _, err := tree.Of(c.given, kube.BuiltInType(c.gvk)); err != nil {
			var none T
			return none, fmt.Errorf("the desired object cannot be sent: %w", err)
		}
	}
	c.desired = copyOf(c.given)
	return as[T](c.desired)
}

// annotate is for a copy of the desired object.
func annotate(obj client.Object, name, value string) {
	annotations := obj.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[name] = value
	obj.SetAnnotations(annotations)
}

// ignores reports whether the caller ignores the string that these names lead to.
func (o *options) ignores(names ...string) bool {
	if o.createOnly || len(o.ignore) == 0 {
		return o.createOnly
	}
	root, field := &tree.Node{Kind: tree.Object}, tree.NewString(names[len(names)-1], "")
	root.Put(field, names[:len(names)-1]...)
	return slices.ContainsFunc(o.ignore, func(path tree.Path) bool {
		return path.First(root).Any(func(n *tree.Node) bool { return n == field })
	})
}
