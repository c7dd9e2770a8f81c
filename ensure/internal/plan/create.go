package plan

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/intent"
	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// Create returns what to send to create the object. If it replaces an earlier
// one, it gets that one's ignored fields and, if it has none, its replica count.
func (i *Intent) Create(replaced client.Object) (*tree.Node, error) {
	if replaced == nil {
		return i.Full, nil
	}
	old, err := i.read(replaced)
	if err != nil {
		return nil, err
	}
	return i.inheritFrom(old), nil
}

func (i *Intent) inheritFrom(old *liveObject) *tree.Node {
	if i.request.CreateOnly {
		return i.Full
	}
	c := comparison{intent: i, live: old, ignored: i.findInherited(old)}
	content := c.withReplicasRestored(c.withLiveValues(true)).Clone()
	content.Get("metadata", "annotations").Delete(marks.DeletionAnnotation)
	content.Get("metadata", "annotations").Delete(marks.HandoverAnnotation)
	i.RenewDigest(content)
	return content
}

func (i *Intent) findInherited(old *liveObject) intent.Ignored {
	// What the cluster assigned to the old object, it assigns anew.
	kept := slices.DeleteFunc(keptFields(i, old), func(path tree.Path) bool {
		return slices.ContainsFunc(i.Rules.Assigned, path.IsWithin) || path.IsWithin(marks.DigestPath)
	})
	return i.FindIgnored(old.root, kept...)
}

func (i *Intent) inheritsFrom(old *liveObject) bool {
	hasBaseline := old.object.GetAnnotations()[kube.BaselineAnnotation] != ""
	// That the old object lacks an ignored field is handed on too.
	ignores := len(i.Ignore) > 0
	return hasBaseline || ignores || i.findInherited(old).Within(old.root)
}

// Probe returns what to create in a dry run, to get Observed.Fresh. It has every
// null, and no value, such as a node port, that the live object holds alone.
func (i *Intent) Probe() (*tree.Node, error) {
	content := i.WithAllNulls()
	if i.request.Live == nil {
		return content, nil
	}
	live, err := i.TreeOf(i.request.Live)
	if err != nil {
		return nil, err
	}
	return withoutExclusiveValues(i.Rules.Exclusive, content, live), nil
}

// A Replacement is what deleting the live object and creating it again would take.
type Replacement struct {
	// Content is what to create.
	Content *tree.Node
	// Probe is Content without the values, such as node ports, that it can have
	// only once the live object is gone. It is for a dry run.
	Probe *tree.Node
	// Unsafe says why it must not be tried although a dry run would pass, or is "".
	Unsafe string
	// Inherits says that Content depends on the live object.
	Inherits bool
	// HasPods says that the live object has a pod template.
	HasPods bool
	// KeepsPods says that the new object can adopt the live one's pods.
	KeepsPods bool
}

// Replacement returns what replacing the live object would take. It must not be called if that was up to date.
func (d Decision) Replacement() Replacement {
	intent, live := d.comparison.intent, d.comparison.live.root
	r := Replacement{Content: intent.inheritFrom(d.comparison.live)}
	r.Probe = withoutExclusiveValues(intent.Rules.Exclusive, r.Content, live)
	r.HasPods = live.Any(func(n *tree.Node) bool { return kinds.StartsPods(n.Decl.Type()) })
	if intent.Rules.Unsafe != nil {
		r.Unsafe = intent.Rules.Unsafe(r.Content, intent.Managed, live)
	}
	r.Inherits = intent.inheritsFrom(d.comparison.live)
	if intent.Rules.KeepsPods != nil {
		r.KeepsPods = intent.Rules.KeepsPods(d.comparison.want, live)
	}
	return r
}

func withoutExclusiveValues(rules []kinds.Exclusive, content, live *tree.Node) *tree.Node {
	probe := content.Clone()
	var held []string
	exclusive := nodeSet{}
	for _, rule := range rules {
		for _, n := range rule.Path.Select(live) {
			held = append(held, n.Text)
		}
		// A node port on a headless Service must stay, for the dry run to refuse it.
		if !rule.Allowed(probe) {
			continue
		}
		for _, n := range rule.Path.Select(probe) {
			exclusive[n] = true
		}
	}
	probe.Walk(func(n *tree.Node) {
		n.Children = slices.DeleteFunc(n.Children, func(child *tree.Node) bool {
			return exclusive[child] && slices.Contains(held, child.Text)
		})
	})
	return probe
}
