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
// Where only some keys of an object are used, only those count. Labels, annotations
// and image pull secrets do not count. Each object is read at most once.
//
// If required objects or keys do not exist, the error is a [*MissingError]. A volume
// that no container mounts requires nothing, but what it names counts if it exists.
// After any error, a template that has no checksum gets an annotation that package
// ensure and the API server refuse, since writing it would restart the pods.
//
// Stamp cannot see the running checksum. So its first call restarts a workload, and
// so does a Secret that is created again with the same content. [StampWorkload] can.
func Stamp(ctx context.Context, r client.Reader, namespace string, t *corev1.PodTemplateSpec, opts ...Option) error {
	if t == nil {
		return errors.New("checksum.Stamp: the pod template is nil; pass the one to annotate")
	}
	sum, err := checksumOf(ctx, r, namespace, t, opts)
	t.Annotations = stamped(t.Annotations, sum, err)
	return err
}

// checksumOf returns "" if t has no inputs.
func checksumOf(ctx context.Context, r client.Reader, namespace string, t *corev1.PodTemplateSpec, opts []Option) (string, error) {
	if namespace == "" {
		return "", errors.New("checksum.Stamp: the namespace is empty; pass the one that the pods run in")
	}
	s, err := newSnapshot(ctx, r, namespace, t, opts)
	if err != nil || s.in.empty() {
		return "", err
	}
	sums, err := s.checksums(ctx)
	return sums.current, err
}

// stamped returns a template's annotations after a call with this outcome.
func stamped(annotations map[string]string, sum string, err error) map[string]string {
	if err != nil {
		return with(annotations, kube.NoChecksumAnnotation, "true", annotations[Annotation] == "")
	}
	return with(with(annotations, kube.NoChecksumAnnotation, "", false), Annotation, sum, sum != "")
}

// with returns annotations with key set to value, or without key. It never writes to
// the map, which callers often share between a workload, its template and their owner.
func with(annotations map[string]string, key, value string, isPresent bool) map[string]string {
	if _, has := annotations[key]; !has && !isPresent {
		return annotations
	}
	result := make(map[string]string, len(annotations)+1)
	maps.Copy(result, annotations)
	result[key] = value
	if !isPresent {
		delete(result, key)
	}
	if len(result) == 0 {
		return nil
	}
	return result
}
