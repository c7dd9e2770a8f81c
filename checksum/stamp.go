package checksum

import (
	"context"
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// Annotation is the pod template annotation that holds the checksum, "workloadkit/checksum".
const Annotation = kube.ChecksumAnnotation

// Stamp sets [Annotation] on t to a checksum of the Secrets and ConfigMaps in
// namespace that t refers to, or removes it if there are no inputs. Call it on
// the final template, after all overrides.
//
// Where only some keys of an object are used, only those count. Metadata and
// image pull secrets do not count. Each object is read at most once.
//
// If required objects or keys do not exist, the error is a [*MissingError]. On
// any error t is untouched, and must not be written: a template without its
// checksum restarts the pods. A volume that no container mounts requires nothing,
// since the kubelet skips it, but what it names counts if it exists.
//
// The first Stamp of a running workload changes its template, and so restarts
// it. [StampWorkload] does not.
func Stamp(ctx context.Context, r client.Reader, namespace string, t *corev1.PodTemplateSpec, opts ...Option) error {
	switch {
	case t == nil:
		return errors.New("checksum.Stamp: the pod template is nil; pass the one to annotate")
	case namespace == "":
		return errors.New("checksum.Stamp: the namespace is empty; pass the one that the pods run in")
	}
	sum, err := compute(ctx, r, namespace, t, opts)
	if err != nil {
		return err
	}
	t.Annotations = withAnnotation(t.Annotations, Annotation, sum)
	return nil
}

// compute returns the checksum of t, or "" if it has no inputs.
func compute(ctx context.Context, r client.Reader, namespace string, t *corev1.PodTemplateSpec, opts []Option) (string, error) {
	s, err := newSettings(opts)
	if err != nil {
		return "", err
	}
	in := newInputs(referencesOf(t), s)

	// Track first. An informer stores an object before it announces it, so a change
	// is either seen by the read below or announced to a tracker that knows the owner.
	if s.tracker != nil {
		s.tracker.track(ctx, s.owner, namespace, in)
	}
	if in.empty() {
		return "", nil
	}
	objects, err := read(ctx, r, namespace, in, s)
	if err != nil {
		return "", err
	}
	if missing := in.missing(objects); len(missing) > 0 {
		return "", &MissingError{Namespace: namespace, Inputs: missing}
	}
	return combine(in.records(objects), namespace, s.hmacKey), nil
}

// withAnnotation returns annotations with key set to value, or without key if
// value is empty. It never writes to the map, which callers often share between
// a workload, its template and their owner.
func withAnnotation(annotations map[string]string, key, value string) map[string]string {
	if _, ok := annotations[key]; !ok && value == "" {
		return annotations
	}
	result := make(map[string]string, len(annotations)+1)
	maps.Copy(result, annotations)
	result[key] = value
	if value == "" {
		delete(result, key)
	}
	if len(result) == 0 {
		return nil
	}
	return result
}
