package ensure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// afterRefusal handles the error of an update. That the server calls a field
// immutable does not prove that we changed it: a webhook may have rewritten it on
// create. So the first such refusal only leads to a closer look, and a second try.
func (c *call) afterRefusal(ctx context.Context, decision plan.Decision, live client.Object, err error) (outcome, error) {
	if c.learnFromRepeats(err) || c.learnUnservedVersion(live, err) {
		return outcome{}, errReadAgain
	}
	refusal, isImmutable := c.refusalIn(err)
	// A field that was to go may have stayed for an owner that the cache does not show.
	mayHaveSurvivor := apierrors.IsInvalid(err) && decision.Removes()
	switch {
	case isImmutable && !c.direct, mayHaveSurvivor && !c.direct:
		return outcome{}, errReadAgain
	case !isImmutable:
		return outcome{}, c.explainRefusal(ctx, decision, live, err)
	}

	c.observed.Refused = refusal
	if err := c.askForFresh(ctx, live); err != nil {
		return outcome{}, err
	}
	second, decideErr := c.decide(ctx, live)
	switch {
	case decideErr != nil:
		return outcome{}, decideErr
	case second.Verdict == plan.UpToDate:
		return c.leaveUnchanged(second, live)
	case !second.SendsTheSameAs(decision):
		var reply client.Object
		reply, err = c.write(ctx, second, live)
		if err == nil && second.KeepsUnproven {
			_, paths := decision.Blame(refusal)
			log.FromContext(c.callerContext).Info("An immutable field is not as desired, and is left as it is, since a restore from backup may have set it",
				"object", c.String(), "paths", paths)
		}
		if err == nil {
			return c.updated(second, live, reply)
		}
		refusal, isImmutable = c.refusalIn(err)
	}

	immutable := c.immutableError(second, refusal)
	if !isImmutable || len(immutable.Fields) == 0 {
		return outcome{}, err
	}
	return c.recreate(ctx, second, live, immutable)
}

func (c *call) refusalIn(err error) (plan.Refusal, bool) {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return plan.Refusal{}, false
	}
	return c.intent.ReadRefusal(status.Status())
}

func (c *call) immutableError(decision plan.Decision, refusal plan.Refusal) *ImmutableError {
	fields, paths := decision.Blame(refusal)
	words := newRedactor(c.confidential()).redact(refusal.Words())
	return &ImmutableError{Kind: c.GroupKind, Key: c.key(), Fields: fields, Paths: paths, serverSaid: words}
}

// learnFromRepeats reports whether the server has refused repeated list keys that a new intent would not have.
func (c *call) learnFromRepeats(err error) bool {
	if err == nil || !c.intent.CanDropRepeats() || !strings.Contains(err.Error(), "duplicate entries for key") {
		return false
	}
	c.observed.RefusedRepeats = true
	return true
}

// unservedVersion is what the server says ahead of the version.
const unservedVersion = "invalid group/version: "

// learnUnservedVersion reports whether an apply has failed over an entry in managedFields
// that names a version which the CRD has dropped. Every apply would, until that entry is changed.
func (c *call) learnUnservedVersion(live client.Object, err error) bool {
	known := len(c.observed.UnservedVersions)
	for _, entry := range live.GetManagedFields() {
		isNamed := strings.Contains(err.Error()+" ", unservedVersion+entry.APIVersion+" ")
		if isNamed && !slices.Contains(c.observed.UnservedVersions, entry.APIVersion) {
			c.observed.UnservedVersions = append(c.observed.UnservedVersions, entry.APIVersion)
		}
	}
	return len(c.observed.UnservedVersions) > known
}

// askForFresh has the server create the intent in a dry run, once per attempt, to
// see what its defaults and webhooks make of that. live is nil if the name is free.
func (c *call) askForFresh(ctx context.Context, live client.Object) error {
	if c.observed.AskedForFresh {
		return nil
	}
	content, err := c.intent.Probe()
	if err != nil {
		return err
	}
	name := c.name
	if live != nil {
		name = c.previewName()
	}
	fresh, err := c.dryRunCreate(ctx, content, name)
	switch {
	case err == nil:
		c.observed.Fresh = fresh
	case isRefusal(err) || c.awaitsDryRunCreate(err):
		// A full quota must not hold up an update. The decision does without.
		c.noFreshBecause = err
	default:
		return fmt.Errorf("trying a create in a dry run: %w", err)
	}
	// A resource that must have one fixed name cannot be created under another.
	if err != nil && live != nil && c.intent.HasUncheckedNulls() {
		c.observed.AppliedWithNulls, err = c.patch(ctx, types.ApplyPatchType, content, live, true)
		if err != nil && !isRefusal(err) && !isMalformed(err) {
			return err
		}
	}
	c.observed.AskedForFresh = true
	return nil
}

// previewName is a free name that starts like the object's, as a policy may demand. It is short enough for a CronJob.
func (c *call) previewName() string {
	start := strings.TrimRight(c.name[:min(len(c.name), 44)], ".-")
	return start + "-" + rand.String(7)
}

func (c *call) dryRunCreate(ctx context.Context, content *tree.Node, name string) (client.Object, error) {
	probe := &unstructured.Unstructured{}
	if err := probe.UnmarshalJSON(c.document(content, "", "")); err != nil {
		return nil, err
	}
	probe.SetName(name)
	return probe, c.set.ensurer.client.Create(ctx, probe, client.DryRunAll, client.FieldOwner(c.set.ensurer.manager), unobserved{})
}
