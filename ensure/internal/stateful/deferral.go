package stateful

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

var templatePath = tree.MustParsePath("spec.template")

// deferRollout is the step that ignores an adopted workload's pod template, for as long as neither
// the desired one changes, nor a live value that it sets. Undoing such an edit takes a rollout anyway.
type deferRollout struct {
	isAsked bool
	// isStampedByKit says that the template has a new checksum only if one of its inputs has changed.
	isStampedByKit bool
}

func (s deferRollout) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error) {
	mark, err := s.mark(a, desired)
	if err != nil {
		return converge.Outcome{}, err
	}
	if mark == "" {
		return rest.ensure(ctx, a, desired)
	}
	ignored := desired.Ignore
	desired.Object, desired.Ignore = kubeio.Copy(desired.Object), append(slices.Clip(ignored), templatePath)
	kubeio.Annotate(desired.Object, marks.DeferredAnnotation, mark)
	out, err := rest.ensure(ctx, a, desired)
	out.Desired.Ignore, out.IsDeferred = ignored, true
	return out, err
}

// mark returns the value of [marks.DeferredAnnotation], or "" if the template is to be written.
func (s deferRollout) mark(a *replace.Attempt, desired converge.Desired) (string, error) {
	previous := a.Previous()
	if previous == nil || desired.CreateOnly {
		return "", nil
	}
	annotations := previous.GetAnnotations()
	stored := annotations[marks.DeferredAnnotation]
	if isNew := annotations[marks.DigestAnnotation] == "" && previous.GetLabels()[marks.SetLabel] == ""; stored == "" && !isNew {
		return "", nil
	}
	intent, err := a.Intent(desired, previous)
	if err != nil {
		return "", err
	}
	given, _ := intent.TreeOf(desired.Object) // the intent was made from it
	live, err := intent.TreeOf(previous)
	want, has := templatePath.First(intent.Managed), templatePath.First(live)
	if err != nil || want == nil || has == nil {
		return "", err
	}
	if whole, err := intent.Create(previous); err != nil || !canKeepPods(intent.Rules, whole, live) {
		return "", err
	}
	mark := marks.TemplateDigest(want) + "." + marks.TemplateDigest(valuesAt(want, has))
	// An apply cannot repeat a variable, so even the very same template would change.
	cannotBeSent := has.Contains(templatePath.First(given)) && !has.Contains(want)
	stamp := []string{"metadata", "annotations", kube.ChecksumAnnotation}
	hasNewInput := s.isStampedByKit && want.Get(stamp...).Value() != has.Get(stamp...).Value()
	switch _, stale := a.Live.Fresh(); {
	case mark == stored:
		return mark, nil
	case stored == "" && (!s.isAsked && !cannotBeSent || hasNewInput), stored != "" && !strings.HasPrefix(stored, marks.TemplateDigest(want)):
		return "", nil
	case stale != nil: // a cache's transform may have changed the template
		return "", stale
	case stored != "":
		return "", nil
	case !desired.Ignores("metadata", "annotations", marks.DeferredAnnotation):
		return mark, nil
	case s.isAsked:
		return "", wayout.ForAuthor(errors.New("ensure.DeferRollout is recorded in an annotation, which is ignored"), "narrow ensure.Ignore")
	}
	return "", nil
}

// canKeepPods is false if the desired workload has another selector, or a claim template that the pods lack.
func canKeepPods(rules kinds.Kind, want, live *tree.Node) bool {
	if rules.KeepsPods != nil {
		return rules.KeepsPods(want, live)
	}
	return live.Get("spec", "selector").Contains(want.Get("spec", "selector"))
}

// valuesAt returns the part of live that is at the fields of want, and null for what it lacks. So it has neither defaults nor what others add.
func valuesAt(want, live *tree.Node) *tree.Node {
	if live == nil {
		return tree.Null(want.Name)
	}
	if want.IsScalar() || live.Kind != want.Kind {
		return live
	}
	part := want.Shell()
	for index, counterpart := range tree.Counterparts(want, live, want.Keys) {
		part.Children = append(part.Children, valuesAt(want.Children[index], counterpart))
	}
	if want.Kind == tree.List && want.Keys == nil { // which is written whole
		part.Children = append(part.Children, tree.NewString("", strconv.Itoa(len(live.Children))))
	}
	return part
}
