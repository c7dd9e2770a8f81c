package ensure

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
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
// error stops the later stages, and not the rest of its own. Once a webhook is installed, a missing
// workload is still created, as the error may be for want of it. A [DryRun] goes through every stage.
// An object may be given twice only with the same content.
// A custom resource whose definition gives it no way to say that it is ready is so once it exists.
// The options hold for each object, and the paths of [Ignore] and [ImmutableFields] for those whose
// kind has them. Ensure an object that needs options of its own with [Set.Object].
//
// The kinds are first recorded on the owner, if [Prune] has them, so that one
// which a later release no longer gives to Prune is still pruned.
//
// With a [Finalizer] and custom resources, the finalizer deletes the objects in place of the
// garbage collector, which would not let a controller outlive them. They get no owner reference.
// So give such a controller to All too: a deletion in the foreground takes the set's other objects at once.
func (s *Set) All(ctx context.Context, objs []client.Object, opts ...Option) error {
	if s.err != nil {
		return s.err
	}
	err := s.ensureInStages(ctx, s.newManifest(objs), opts)
	if err != nil {
		s.stoppedBy.Store(&err)
	}
	return err
}

func (s *Set) ensureInStages(ctx context.Context, m *manifest, opts []Option) error {
	if err := s.pruner.RecordKinds(ctx, m.kinds); err != nil {
		return err
	}
	var ends, jobs []error
	mayBeRefusals := 0 // among ends
	for stage := kinds.Definitions; stage <= kinds.Resources; stage++ {
		onlyRestores := len(ends) > 0 && !s.dryRun
		for _, e := range s.distinct(m.stages[stage]) {
			if onlyRestores && (kinds.Of(e.kind.GroupKind()).RunsToCompletion || !apierrors.IsNotFound(s.look(ctx, e))) {
				continue
			}
			if stage == kinds.Resources && s.awaitsDefinition(m, e) {
				ends = append(ends, readiness.Waiting(readiness.ReasonPending, "the kind "+e.kind.Kind+" is not served yet").Err())
				continue
			}
			result, err := s.Object(ctx, e.object, append(slices.Clip(opts), s.defaultsFor(m, e))...)
			switch {
			case s.dryRun && kubeio.IsNotServed(err) && m.definitionOf(e.kind) != nil:
				if r := s.newRequest(e.object, nil, false); r.err == nil {
					r.skip(ctx, "cannot be compared until its definition serves this API version", time.Time{})
				}
			case err != nil:
				ends = append(ends, err)
				if stage < kinds.Workloads && s.hasExtension(ctx, m) {
					mayBeRefusals++
				}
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
		mayRestore := stage < kinds.Workloads && len(ends) == mayBeRefusals
		if len(ends) > 0 && !s.dryRun && !mayRestore {
			break
		}
	}
	return errors.Join(ends...)
}

// look returns the error of [Set.Live].
func (s *Set) look(ctx context.Context, e manifestEntry) error {
	target, err := s.identify(e.object)
	if err != nil {
		return err
	}
	return s.Live(ctx, target.Blank())
}

// hasExtension reports whether the set has one of the manifest's extensions, which may refuse writes for want of their workload.
func (s *Set) hasExtension(ctx context.Context, m *manifest) bool {
	return slices.ContainsFunc(m.stages[kinds.Extensions], func(e manifestEntry) bool { return s.look(ctx, e) == nil })
}

// distinct returns one entry for each object.
func (s *Set) distinct(entries []manifestEntry) (distinct []manifestEntry) {
	indexOf := make(map[kubeio.Identity]int, len(entries))
	for _, e := range entries {
		target, err := s.identify(e.object)
		i, isRepeat := indexOf[target.Identity]
		switch {
		case err != nil:
			distinct = append(distinct, e) // Object has the error
		case !isRepeat:
			indexOf[target.Identity], distinct = len(distinct), append(distinct, e)
		case e.kind != distinct[i].kind || !tree.Equal(e.content(), distinct[i].content()):
			distinct[i].err = errors.New("it is given twice, with different content; drop one")
		}
	}
	return distinct
}

// A manifest is the objects of one call of All.
type manifest struct {
	stages [kinds.Resources + 1][]manifestEntry
	kinds  sets.Set[schema.GroupKind]
	types  sets.Set[*kube.Decl] // nil stands for an unstructured custom resource

	definitions map[schema.GroupVersionKind]*kinds.Definition // those that have been looked for
}

type manifestEntry struct {
	object client.Object
	kind   schema.GroupVersionKind
	err    error // why it must not be written
}

// content is nil for an object without a JSON form.
func (e manifestEntry) content() *tree.Node {
	content, _ := tree.Of(e.object, kube.BuiltInType(e.kind))
	return content
}

// decl describes the entry's Go type, or that of its built-in kind.
func (e manifestEntry) decl() *kube.Decl { return tree.DeclOf(e.object, kube.BuiltInType(e.kind)) }

func (s *Set) newManifest(objs []client.Object) *manifest {
	m := &manifest{kinds: sets.New[schema.GroupKind](), types: sets.New[*kube.Decl](), definitions: map[schema.GroupVersionKind]*kinds.Definition{}}
	entries, definedGroups := make([]manifestEntry, len(objs)), sets.New[string]()
	for i, obj := range objs {
		entries[i].object = obj
		if !kube.IsNil(obj) {
			entries[i].kind, _ = kube.KindOf(obj, s.calls.Cluster.Client.Scheme()) // Object has the error
			m.types.Insert(entries[i].decl())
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

// pathsFor leaves out the paths that are meant for other kinds. One that fits no kind stays, to be reported.
func (m *manifest) pathsFor(e manifestEntry, paths []tree.Path) []tree.Path {
	return slices.DeleteFunc(paths, func(path tree.Path) bool {
		mayHave := func(decl *kube.Decl) bool { return path.Check(decl) == nil }
		return !kube.IsNil(e.object) && !mayHave(e.decl()) && slices.ContainsFunc(m.types.UnsortedList(), mayHave)
	})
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
		o.err = errors.Join(o.err, e.err)
		o.desired.Ignore, o.desired.Immutable = m.pathsFor(e, o.desired.Ignore), m.pathsFor(e, o.desired.Immutable)
		switch definition := m.definitionOf(e.kind); {
		case o.readyWhen != nil, definition == nil:
		case definition.IsMute:
			o.readyWhen = readiness.Exists
		case definition.HasOnlySigns:
			o.readyWhen = readiness.ByConvention
		}
		if target, err := s.identify(e.object); err == nil {
			o.child = s.pruner.TakeCharge(target.Identity, e.object, o.child, len(m.stages[kinds.Resources]) > 0)
		}
	}
}
