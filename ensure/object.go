package ensure

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// ensure is one attempt of Set.Object. docs/design.md describes the steps.
func (c *call) ensure(ctx context.Context) (outcome, error) {
	live, err := c.read(ctx)
	if err != nil {
		return outcome{}, err
	}
	if wait, err := c.mayWrite(ctx, live); wait != nil || err != nil {
		return waited(wait), err
	}
	if c.remembered(live) {
		return outcome{action: Unchanged, object: live}, nil
	}
	if err := c.buildIntent(); err != nil {
		return outcome{}, err
	}
	if live == nil {
		return c.create(ctx, c.inheritance())
	}
	p, err := c.intent.Against(live)
	if err != nil {
		return outcome{}, err
	}
	if so, err := c.alreadySo(p, live); err != nil {
		return outcome{}, err
	} else if so {
		c.intent.Release()
		return outcome{action: Unchanged, object: live}, nil
	}
	return c.update(ctx, p, live)
}

func waited(wait *outcome) outcome {
	if wait == nil {
		return outcome{}
	}
	return *wait
}

// remembered reports whether neither the live object nor the desired one has
// changed, apart from status, since they were found to match.
func (c *call) remembered(live client.Object) bool {
	h := tree.Hash(0).Text(c.gvk.Version).Number(uint64(c.ignoreHash)).Number(uint64(c.reference)).Flag(c.createOnly).Number(uint64(c.set.hash()))
	for _, manager := range c.takeOver {
		h = h.Text(manager)
	}
	if h, ok := h.Object(c.desired); ok {
		c.fingerprint = h
	}
	switch {
	case live == nil || c.fingerprint == 0 || c.memo.fingerprint != c.fingerprint:
		return false
	case c.memo.is(live):
		return true
	case c.memo.content == 0 || c.memo.content != contentOf(live):
		return false
	}
	known := c.memo
	known.version = live.GetResourceVersion()
	c.remember(known)
	return true
}

// hash identifies the set and the very owner.
func (s *Set) hash() tree.Hash {
	h := tree.Hash(0).Text(s.label)
	if s.owner != nil {
		h = h.Text(string(s.owner.GetUID())).Text(s.ownerKind.Version)
	}
	return h
}

func (c *call) buildIntent() (err error) {
	if _, partial := c.desired.(*metav1.PartialObjectMetadata); partial {
		return errors.New("PartialObjectMetadata cannot describe a desired object; use its own type, or an unstructured one")
	}
	request, err := c.request()
	if err != nil {
		return err
	}
	c.intent, err = plan.NewIntent(request)
	return err
}

func (c *call) request() (plan.Request, error) {
	owner, err := c.ownerReference()
	return plan.Request{
		Desired:    c.desired,
		GVK:        c.gvk,
		Manager:    c.set.ensurer.manager,
		Set:        c.set.label,
		Owner:      owner,
		Disown:     c.disowned(),
		Ignore:     c.ignore,
		CreateOnly: c.createOnly,
		TakeOver:   c.takeOver,
	}, err
}

// alreadySo decides, without a request, whether a write would change nothing.
func (c *call) alreadySo(p *plan.Plan, live client.Object) (bool, error) {
	recall := c.memo.recallFor(live)
	if p.Matches(recall) {
		c.rememberMatch(live, recall)
		return true, nil
	}
	if c.createOnly && p.SameDigest() && live.GetLabels()[SetLabel] == c.set.label && c.hasReference(live) {
		c.rememberMatch(live, nil)
		return true, nil
	}
	if c.needsManagedFields(live) {
		return false, errReadAgain
	}
	settled, err := p.Settled()
	if !settled {
		return false, err
	}
	// The cache may be one that strips managedFields. Its next copy cannot be judged without this.
	if recall = nil; c.direct {
		if recall, err = p.Recall(); err != nil {
			return false, err
		}
	}
	c.rememberMatch(live, recall)
	return true, nil
}
