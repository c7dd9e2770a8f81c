// Package podtemplate lets the users of an operator override the pod templates
// that it builds, and lists the objects that a template refers to.
//
// [Merge] takes overrides as Go structs, and [Patch] as YAML or JSON, which can
// also remove. Both know that lists have keys, that env vars depend on their
// order, and that a probe has one handler and a volume one source. Nothing here
// needs a client, and nothing modifies or shares memory with its arguments.
//
// An override may not grant a privilege that the base lacks, such as a hostPath
// volume or another service account. See [Merger.AllowPrivileges].
package podtemplate

import (
	"fmt"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// Merger holds the settings of a merge. Its zero value is what [Merge] and
// [Patch] use. It is safe for concurrent use.
type Merger struct {
	// AllowPrivileges lets an override grant privileges that the base lacks. It is
	// for an operator whose users may create any pod themselves, and for the
	// operator's own overlays.
	//
	// Without it, a result is refused if it has another service account than the
	// base, or goes beyond the base in anything that the baseline profile of Pod
	// Security forbids, as of Kubernetes 1.37. Each container is held against the
	// base's of its name, with what it inherits from the pod and with its mounts of
	// hostPath volumes. A pod that has any such privilege must keep "hostUsers: false".
	//
	// A container keeps the privileges that the base gives it, whatever image or
	// command an override gives it. An added one shares the pod's service account
	// and host namespaces.
	AllowPrivileges bool

	// AppendArgs adds an overlay's args to the end of the container's, where
	// they would otherwise replace them. Nothing is added if the container's
	// already end that way, so that a repeated overlay changes nothing.
	AppendArgs bool
	// AppendCommand does the same for a container's command.
	AppendCommand bool
	// InitContainersFirst puts the init containers that an overlay adds before
	// the existing ones, where they would otherwise come after.
	InitContainersFirst bool

	// Strategic hands the merging to apimachinery's strategic merge patch, so that
	// an operator that has used it can switch and have no pod restart. None of this
	// package's rules apply: new list items come first, tolerations are replaced,
	// and a probe can end up with two handlers. The result is checked only for
	// privileges, as a later override may yet complete it.
	//
	// An overlay counts as what json.Marshal makes of it, zeros in required fields
	// included. The exception is "containers: null", which changes nothing, where
	// strategic merge would remove every container.
	//
	// A patch may also hold $retainKeys, $setElementOrder and
	// $deleteFromPrimitiveList. It is read as strictly as ever, so an unknown field,
	// also one that is newer than the program's k8s.io/api, is an error. So are a
	// malformed directive, and a value that is both in a list and in its
	// $deleteFromPrimitiveList, for which strategic merge has no steady result.
	// What strategic merge refuses or panics on is an error that quotes no value.
	//
	// The time grows with the square of a list's length, where it is otherwise
	// linear. Of the other settings, only AllowPrivileges can be combined with it.
	Strategic bool
}

// Merge returns base with each overlay merged onto it in turn.
//
// What an overlay sets wins, and its zero values change nothing: turning off a
// plain bool such as hostNetwork, or removing anything, takes [Patch]. Structs
// and maps merge field by field. Lists with a key, such as containers, env and
// volumes, merge item by item and get new items at the end. Tolerations, envFrom
// and finalizers are added to. Other lists are replaced. Where fields exclude each
// other, only the overlay's choice is left. An env var that refers to itself, as
// "$(PATH):/opt" does, comes right after the base's, and so extends it.
//
// The finer rules are:
//
//   - An empty list or struct changes nothing, except that an empty struct picks a
//     variant, as "emptyDir: {}" does, and creates a label selector.
//   - Another driver of a volume, resource of a resourceFieldRef or kind of data
//     source replaces its whole struct, as it gives the other fields their meaning.
//     Another profile type drops localhostProfile.
//   - Of two env vars with one name the last is overridden, as the container sees that.
//   - A port goes by its name, or else by its number and protocol. One that is
//     renumbered replaces the base's port with that number and protocol.
//   - A topology spread constraint goes by its topologyKey and, if the overlay
//     gives it, by whenUnsatisfiable.
//   - A toleration merges with one of the same key, operator, value and effect, and
//     an item of envFrom with one of the same source and prefix.
//   - The old spelling serviceAccount sets serviceAccountName, unless that is set.
//
// It is an error if the result has a privilege that base lacks, if a new container
// has no image, which is how a mistyped name shows, if a list item lacks its key or
// repeats one that must be unique, or if env vars come to refer to each other in
// a circle. So it is if the inputs contradict each other:
//
//   - a request above its limit, or below it for huge pages or an extended resource
//   - privileged with "allowPrivilegeEscalation: false"
//   - one name for a container and an init container
//   - hostPID with shareProcessNamespace; hostPID or hostIPC with "hostUsers: false"
//   - hostnameOverride with hostNetwork or setHostnameAsFQDN
//   - hostNetwork with a hostPort that differs from its containerPort
//
// All other validation is left to the API server: a contradiction within one input,
// and rarer ones between them, such as one hostPort in two containers.
func Merge(base corev1.PodTemplateSpec, overlays ...corev1.PodTemplateSpec) (corev1.PodTemplateSpec, error) {
	return Merger{}.Merge(base, overlays...)
}

// Patch returns base with a partial pod template in YAML or JSON merged onto it.
//
// It merges as [Merge] does, and can also say what a struct cannot. A field set
// to null is removed. An object or list item that holds "$patch: delete" is
// removed, and one that holds "$patch: replace" takes the place of the base's.
// A list with an item that is only "$patch: replace" replaces the base's list.
// A false, 0 or "" that is written out is set, and [] empties a list that is
// replaced whole, such as args.
//
// A deletion finds a port by its name, its number or both, a toleration by its key
// and whichever of operator, value and effect it gives, and other items by their
// key. A list that is replaced whole has no key to delete by. "containers: null"
// and a zero in a required field other than sleep.seconds are ignored, since Go
// writes these to JSON for fields that nobody set.
//
// A patch is UTF-8, or UTF-16 with a byte order mark, and may use anchors and "<<".
// As with kubectl, 0644 is octal, and yes, no, on and off can stand for a bool.
// It may be 1 MiB long and 32 levels deep, and its aliases may add another 1 MiB.
// An empty patch changes nothing. A slip that leaves valid YAML is read as written:
// "- b" indented under "- a" makes the one item "a - b".
//
// Unknown fields, repeated keys, custom tags, values of the wrong type, a unit
// without a number and a second document are errors that give the path and the
// line. So is a key with nothing after it, which YAML reads as null. A slip can turn
// a value into a key, so an error shows an unknown key only if it is in quotes or
// resembles a field, and a name only up to a space or a sign such as "=". A syntax
// error gives the YAML parser's message.
func Patch(base corev1.PodTemplateSpec, patch []byte) (corev1.PodTemplateSpec, error) {
	return Merger{}.Patch(base, patch)
}

// Merge is the package's [Merge] with m's settings.
func (m Merger) Merge(base corev1.PodTemplateSpec, overlays ...corev1.PodTemplateSpec) (corev1.PodTemplateSpec, error) {
	if m.Strategic {
		return m.mergeStrategically(base.DeepCopy(), overlays)
	}
	w := workspaces.Get().(*workspace)
	defer w.release()
	base.DeepCopyInto(&w.merged)
	for i := range overlays {
		w.overlay = overlays[i]
		if err := m.onto(&w.merged, &w.overlay, nil); err != nil {
			return corev1.PodTemplateSpec{}, fmt.Errorf("pod template overlay %d: %w", i+1, err)
		}
	}
	if err := m.checkResult(&w.merged, &base, overlays); err != nil {
		return corev1.PodTemplateSpec{}, fmt.Errorf("pod template: %w", err)
	}
	settleAccount(&w.merged.Spec, &base.Spec)
	return w.merged, nil
}

// A workspace holds the two structs that reflection needs on the heap. For a
// small template, allocating them would be a quarter of all that Merge allocates.
type workspace struct{ merged, overlay corev1.PodTemplateSpec }

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (w *workspace) release() {
	*w = workspace{}
	workspaces.Put(w)
}

// Patch is the package's [Patch] with m's settings.
func (m Merger) Patch(base corev1.PodTemplateSpec, patch []byte) (corev1.PodTemplateSpec, error) {
	if m.Strategic {
		return m.patchStrategically(base.DeepCopy(), patch)
	}
	w := workspaces.Get().(*workspace)
	defer w.release()
	base.DeepCopyInto(&w.merged)
	edits, err := decodePatch(patch, &w.overlay)
	if err == nil {
		err = m.onto(&w.merged, &w.overlay, edits)
	}
	if err == nil {
		err = m.checkResult(&w.merged, &base, []corev1.PodTemplateSpec{w.overlay})
	}
	if err != nil {
		return corev1.PodTemplateSpec{}, fmt.Errorf("pod template patch: %w", err)
	}
	settleAccount(&w.merged.Spec, &base.Spec)
	return w.merged, nil
}

// onto merges overlay into t, which it modifies.
func (m Merger) onto(t, overlay *corev1.PodTemplateSpec, e *edit) error {
	return m.merge(templateSchema(), reflect.ValueOf(t).Elem(), reflect.ValueOf(overlay).Elem(), e)
}
