package ensure

import (
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/stateful"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// An Option holds for one call, so that nothing destructive is armed for
// objects that nobody thought about.
type Option func(*options)

type options struct {
	desired     converge.Desired
	child       owner.Child
	stateful    stateful.Options
	readyWhen   func(client.Object) readiness.Status
	ifInstalled bool
	err         error
}

// Adopt takes an existing object that nobody controls, or one that the owner
// controls under another set name or field manager. It also takes one that has
// another set's label only because it was restored from a backup, or because that
// set has left it: see [Retain]. Fields that it has beyond the desired ones stay; see [TakeOverFrom].
//
// What is adopted can be deleted. Given to [Set.Absent], Adopt deletes such an
// object although this set never wrote it, whoever made it. With [Recreate], it
// replaces one whose immutable fields differ.
func Adopt() Option { return func(o *options) { o.child.Adopt = true } }

// TakeOverFrom makes the fields of these field managers ours, so that those
// which are not desired go. "kubectl-edit" undoes additions by kubectl edit.
//
// It spares finalizers, owner references, the annotation of kubectl rollout
// restart, ignored and immutable fields, an unset replica count, and addresses
// that the cluster assigned. It spares other managers' fields too, unless they are in
// something that goes and that they cannot do without, such as a container or a probe.
func TakeOverFrom(managers ...string) Option {
	return func(o *options) { o.desired.TakeOver = append(o.desired.TakeOver, managers...) }
}

// DeferRollout leaves an adopted workload's pod template as it is, until the desired one next changes.
// What differs, and what TakeOverFrom would remove, then comes with that one rollout.
//
// All else is applied at once. An edit of a field that the desired template sets is repaired, and that rollout
// then takes place, as it does for another selector or a new claim template. The deferral is stored on the
// workload, so it holds if you drop the option. [PlanEntry] says what waits.
//
// It has no effect on an object that a set has written before, or that lacks spec.template, as a CronJob does. Beside [Once] it is an error.
func DeferRollout() Option { return func(o *options) { o.stateful.DeferRollout = true } }

// Ignore sets these fields when the object is created, and leaves them alone
// afterwards. Paths are written as in [Result.Changes]:
//
//	spec.replicas
//	metadata.annotations["example.com/key"]
//	spec.template.spec.containers[name=app].resources
//	spec.ports[*].nodePort
//	spec.template.spec.tolerations[0]
//	imagePullSecrets[name~"web-dockercfg-*"]
//	metadata.annotations[~"example.com/*"]
//
// After a ~, a * stands for any text.
//
// A path that is malformed, or that the object's Go type cannot have, makes the call fail.
func Ignore(paths ...string) Option {
	parsed, err := parsePaths(paths, "cannot ignore %q: %w")
	hash := hashPaths("ignore", paths)
	return func(o *options) {
		o.desired.Ignore, o.desired.PathsHash = append(o.desired.Ignore, parsed...), o.desired.PathsHash.Number(hash)
		o.err = errors.Join(o.err, err)
	}
}

// ImmutableFields names fields that an update cannot change, where the server does
// not say so in a way that is recognized, as when a webhook answers 403. Paths are
// written as for [Ignore]. A change that would give one another value is an
// [*ImmutableError] without an update being tried. With [Recreate], it replaces the object.
func ImmutableFields(paths ...string) Option {
	parsed, err := parsePaths(paths, "cannot take %q for immutable: %w")
	hash := hashPaths("immutable", paths)
	return func(o *options) {
		o.desired.Immutable, o.desired.PathsHash = append(o.desired.Immutable, parsed...), o.desired.PathsHash.Number(hash)
		o.err = errors.Join(o.err, err)
	}
}

func hashPaths(purpose string, paths []string) uint64 {
	hash := tree.Hash(0).Text(purpose)
	for _, text := range paths {
		hash = hash.Text(text)
	}
	return uint64(hash)
}

func parsePaths(texts []string, errorFormat string) ([]tree.Path, error) {
	var paths []tree.Path
	var errs []error
	for _, text := range texts {
		path, err := tree.ParsePath(text)
		if err != nil {
			errs = append(errs, fmt.Errorf(errorFormat, text, err))
		}
		paths = append(paths, path)
	}
	return paths, errors.Join(errs...)
}

// CreateOnly creates the object if it is missing, and otherwise leaves its content alone.
func CreateOnly() Option { return func(o *options) { o.desired.CreateOnly = true } }

// Recreate deletes the object and creates it again when an immutable field must
// change. It first has the server check that the new object is valid. The new
// one gets the old one's ignored fields and, if desired has none, its replica
// count. What others had added to it is lost. A StatefulSet keeps its pods,
// unless its selector changes, it gains a claim template, or [Foreground] is given.
//
// Under whenDeleted: Delete, a StatefulSet is first set to Retain, and goes once its controller has seen that.
//
// What the new object gets from the old one is saved first. That takes the rights
// to get, create and delete ControllerRevisions, Secrets for a Secret, and both for a custom resource.
//
// A field counts as immutable if the API server's own validation says so, or a
// custom resource's webhook names it and uses that word. A refusal by an admission
// policy is returned as it is; see [ImmutableFields]. Recreate refuses to delete a claim, a volume, a
// snapshot, a Namespace, a CustomResourceDefinition, or an object that takes claims along. [Retain] does not stop it.
func Recreate() Option {
	return RecreateIf(func(client.Object, []string) bool { return true })
}

// RecreateIf is [Recreate] for the cases that allow accepts. It is given the
// live object and the paths of the immutable fields that must change.
func RecreateIf(allow func(live client.Object, fields []string) bool) Option {
	return func(o *options) { o.stateful.Replacer.Allow = allow }
}

// Foreground makes a deletion by [Set.Absent] or [Recreate] count as done only
// when the object's dependents, such as its pods, are gone too. It cannot wait
// for those of an object that someone else has deleted in the background.
func Foreground() Option { return func(o *options) { o.stateful.Replacer.IsForeground = true } }

// ReadyWhen judges the object by check in place of [readiness.Of]. It has
// ready-made ones: [readiness.Exists], [readiness.ConditionTrue] and [readiness.FieldSet].
func ReadyWhen(check func(client.Object) readiness.Status) Option {
	return func(o *options) { o.readyWhen = check }
}

// PlainOwnerReference makes the owner an owner of the object, but not its
// controller. The default is a controller reference that blocks the owner's deletion.
func PlainOwnerReference() Option {
	return func(o *options) { o.child.Reference = owner.PlainReference }
}

// NonBlockingOwnerReference makes the owner the object's controller without
// blockOwnerDeletion, for which some clusters demand the right to update the owner's finalizers.
func NonBlockingOwnerReference() Option {
	return func(o *options) { o.child.Reference = owner.NonBlockingReference }
}

// NoOwnerReference tracks the object by its label alone, so that it can be in
// another namespace than its owner, or in none. It outlives the owner, unless it
// is in such a place and the set has a [Finalizer].
func NoOwnerReference() Option { return func(o *options) { o.child.Reference = owner.NoReference } }

// Retain makes the object outlive its owner and its set. It gets no owner reference, and neither
// [Prune] nor a [Finalizer] deletes it. A later owner of the same name has it back, and another with [Adopt].
//
// That is stored on the object, until it is ensured without the option. It is the default
// for a CustomResourceDefinition, a Namespace, and a Secret with keys from [Generate].
func Retain() Option { return withPolicy(marks.Retain) }

// Disposable lets the object be pruned, and go with its owner, although it holds data.
// That is stored on the object, until it is ensured without the option.
func Disposable() Option { return withPolicy(marks.Disposable) }

func withPolicy(policy marks.Policy) Option {
	return func(o *options) {
		if o.child.Policy != "" && o.child.Policy != policy {
			o.err = errors.Join(o.err, errors.New("ensure.Retain and ensure.Disposable contradict each other; drop one"))
		}
		o.child.Policy = policy
	}
}

// IfInstalled passes over the object while its kind is not installed, as a
// ServiceMonitor is not on a cluster without Prometheus. The call returns [Skipped]
// and is ready. The kind is looked up once a minute, for which [Set.Finish] asks
// for a requeue, and the object is created once the kind is there.
//
// A kind that is installed in other API versions only is still an error.
func IfInstalled() Option { return func(o *options) { o.ifInstalled = true } }
