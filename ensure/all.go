package ensure

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/readiness"
)

// All ensures the objects in an order that works, whatever order they come in. It returns a wait between stages.
//
//  1. Namespaces and CustomResourceDefinitions, until they are ready
//  2. Rights, configuration, Services and every other built-in kind, until they are written
//  3. Workloads, until they are ready. Jobs start with them, and are not waited for
//  4. Webhook configurations, policy bindings and APIServices, until they and the Jobs are ready
//  5. Custom resources
//
// Another project's resource that pods need, such as a cert-manager Certificate, is in stage 2. An
// error stops the later stages, and not the rest of its own. A [DryRun] goes through them all.
// A custom resource whose definition gives it no way to say that it is ready is so once it exists.
// The options hold for each object, so ensure one that needs its own with [Set.Object].
//
// The kinds are first recorded on the owner, if [Prune] has them, so that one
// which a later release no longer gives to Prune is still pruned.
//
// With a [Finalizer] and custom resources, the finalizer deletes the objects in place of the
// garbage collector, which would not let a controller outlive them. They get no owner reference.
func (s *Set) All(ctx context.Context, objs []client.Object, opts ...Option) error {
	if s.err != nil {
		return s.err
	}
	m := s.newManifest(objs)
	if err := s.pruner.RecordKinds(ctx, m.kinds); err != nil {
		return err
	}
	var ends, jobs []error
	for stage := kinds.Definitions; stage <= kinds.Resources; stage++ {
		for _, e := range m.stages[stage] {
			if stage == kinds.Resources && s.awaitsDefinition(m, e) {
				ends = append(ends, readiness.Waiting(readiness.ReasonPending, "the kind "+e.kind.Kind+" is not served yet").Err())
				continue
			}
			result, err := s.Object(ctx, e.object, append(slices.Clip(opts), s.defaultsFor(m, e))...)
			switch {
			case err != nil:
				ends = append(ends, err)
			case s.dryRun, result.Status.Ready():
			case result.Action == Skipped:
				ends = append(ends, result.Status.Err())
			case kinds.Of(e.kind.GroupKind()).RunsToCompletion:
				jobs = append(jobs, result.Status.Err())
			case stage != kinds.Configuration && m.goesOnAfter(stage): // a claim or a Service may get ready only with its pods
				ends = append(ends, result.Status.Err())
			}
		}
		// A Job may give a webhook configuration its certificate, and fail until that exists.
		if stage == kinds.Extensions && len(m.stages[stage]) > 0 && m.goesOnAfter(stage) {
			ends = append(ends, jobs...)
		}
		if len(ends) > 0 && !s.dryRun {
			break
		}
	}
	return errors.Join(ends...)
}

// A manifest is the objects of one call of All.
type manifest struct {
	stages [kinds.Resources + 1][]manifestEntry
	kinds  sets.Set[schema.GroupKind]

	definitions map[schema.GroupVersionKind]*kinds.Definition // those that have been looked for
}

type manifestEntry struct {
	object client.Object
	kind   schema.GroupVersionKind
}

func (s *Set) newManifest(objs []client.Object) *manifest {
	m := &manifest{kinds: sets.New[schema.GroupKind](), definitions: map[schema.GroupVersionKind]*kinds.Definition{}}
	entries, definedGroups := make([]manifestEntry, len(objs)), sets.New[string]()
	for i, obj := range objs {
		entries[i].object = obj
		if !kube.IsNil(obj) {
			entries[i].kind, _ = kube.KindOf(obj, s.calls.Cluster.Client.Scheme()) // Object has the error
			definedGroups.Insert(kinds.DefinedGroup(entries[i].kind.GroupKind(), obj.GetName()))
		}
	}
	for _, e := range entries {
		kind := e.kind.GroupKind()
		m.kinds.Insert(kind)
		rules, stage := kinds.Of(kind), kinds.StageOf(kind)
		if rules.FeedsPods && !definedGroups.Has(kind.Group) {
			stage = kinds.Configuration
		}
		m.stages[stage] = append(m.stages[stage], e)
	}
	rank := func(e manifestEntry) int {
		if kinds.Of(e.kind.GroupKind()).LeadsItsStage {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(m.stages[kinds.Configuration], func(a, b manifestEntry) int { return rank(a) - rank(b) })
	return m
}

func (m *manifest) goesOnAfter(stage kinds.Stage) bool {
	return slices.ContainsFunc(m.stages[stage+1:], func(entries []manifestEntry) bool { return len(entries) > 0 })
}

// definitionOf returns nil for a kind that the manifest does not define.
func (m *manifest) definitionOf(kind schema.GroupVersionKind) *kinds.Definition {
	found, isKnown := m.definitions[kind]
	if isKnown {
		return found
	}
	for _, e := range slices.Concat(m.stages[kinds.Definitions], m.stages[kinds.Extensions]) {
		if found = kinds.DefinitionIn(e.kind.GroupKind(), e.object, kind); found != nil {
			break
		}
	}
	m.definitions[kind] = found
	return found
}

// awaitsDefinition reports whether the manifest defines a resource's kind, and discovery has yet to show it.
func (s *Set) awaitsDefinition(m *manifest, resource manifestEntry) bool {
	cluster := s.calls.Cluster
	isMissing := func() bool {
		_, isKnown, err := cluster.Scope(resource.kind)
		return !isKnown && err == nil
	}
	if s.dryRun || !isMissing() || m.definitionOf(resource.kind) == nil {
		return false
	}
	return !cluster.ForgetUnserved(resource.kind.GroupKind()) || isMissing()
}

// defaultsFor returns an option that fills in what the caller's leave open.
func (s *Set) defaultsFor(m *manifest, e manifestEntry) Option {
	return func(o *options) {
		if definition := m.definitionOf(e.kind); o.readyWhen == nil && definition != nil && definition.IsMute {
			o.readyWhen = readiness.Exists
		}
		if s.finalizer == nil {
			return
		}
		if target, err := s.identify(e.object); err == nil {
			o.child = s.pruner.TakeCharge(target.Identity, e.object, o.child, len(m.stages[kinds.Resources]) > 0)
		}
	}
}
