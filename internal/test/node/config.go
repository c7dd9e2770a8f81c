package node

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	secretKind    = "Secret"
	configMapKind = "ConfigMap"
)

// need is a pod's reference to a Secret or ConfigMap.
type need struct {
	kind, name string
	keys       []string
	optional   *bool
}

// lacks returns the kubelet's words if the object is missing, or else the first
// key that is. Both are empty if the need is met.
func (s *standIn) lacks(ctx context.Context, namespace string, n need) (notFound, key string, err error) {
	if ptr.Deref(n.optional, false) {
		return "", "", nil
	}
	present, err := s.keys(ctx, namespace, n)
	if apierrors.IsNotFound(err) {
		// The kubelet's cache words this itself, with the resource in the singular.
		return fmt.Sprintf("%s %q not found", strings.ToLower(n.kind), n.name), "", nil
	}
	if err != nil {
		return "", "", err
	}
	for _, key := range n.keys {
		if !slices.Contains(present, key) {
			return "", key, nil
		}
	}
	return "", "", nil
}

func (s *standIn) keys(ctx context.Context, namespace string, n need) ([]string, error) {
	if n.kind == secretKind {
		secret, err := s.api.Secrets(namespace).Get(ctx, n.name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return slices.Collect(maps.Keys(secret.Data)), nil
	}
	configMap, err := s.api.ConfigMaps(namespace).Get(ctx, n.name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return slices.AppendSeq(slices.Collect(maps.Keys(configMap.Data)), maps.Keys(configMap.BinaryData)), nil
}

// environmentError returns the kubelet's message for a container whose
// environment cannot be built, or "".
func (s *standIn) environmentError(ctx context.Context, namespace string, c *corev1.Container) (string, error) {
	var needs []need
	for _, from := range c.EnvFrom {
		if ref := from.ConfigMapRef; ref != nil {
			needs = append(needs, need{configMapKind, ref.Name, nil, ref.Optional})
		}
		if ref := from.SecretRef; ref != nil {
			needs = append(needs, need{secretKind, ref.Name, nil, ref.Optional})
		}
	}
	for _, env := range c.Env {
		from := ptr.Deref(env.ValueFrom, corev1.EnvVarSource{})
		if ref := from.ConfigMapKeyRef; ref != nil {
			needs = append(needs, need{configMapKind, ref.Name, []string{ref.Key}, ref.Optional})
		}
		if ref := from.SecretKeyRef; ref != nil {
			needs = append(needs, need{secretKind, ref.Name, []string{ref.Key}, ref.Optional})
		}
	}
	for _, n := range needs {
		notFound, key, err := s.lacks(ctx, namespace, n)
		if key != "" {
			return fmt.Sprintf("couldn't find key %s in %s %s/%s", key, n.kind, namespace, n.name), nil
		}
		if notFound != "" || err != nil {
			return notFound, err
		}
	}
	return "", nil
}

// mountError returns the message of the kubelet's FailedMount event, or "".
func (s *standIn) mountError(ctx context.Context, pod *corev1.Pod) (string, error) {
	for _, volume := range pod.Spec.Volumes {
		for _, n := range volumeNeeds(volume) {
			cause, key, err := s.lacks(ctx, pod.Namespace, n)
			switch {
			case err != nil:
				return "", err
			case key != "" && n.kind == secretKind:
				cause = "references non-existent secret key: " + key
			case key != "":
				cause = "configmap references non-existent config key: " + key
			case cause == "":
				continue
			}
			return fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s", volume.Name, cause), nil
		}
	}
	return "", nil
}

func volumeNeeds(volume corev1.Volume) []need {
	var needs []need
	add := func(kind, name string, items []corev1.KeyToPath, optional *bool) {
		n := need{kind: kind, name: name, optional: optional}
		for _, item := range items {
			n.keys = append(n.keys, item.Key)
		}
		needs = append(needs, n)
	}
	if v := volume.Secret; v != nil {
		add(secretKind, v.SecretName, v.Items, v.Optional)
	}
	if v := volume.ConfigMap; v != nil {
		add(configMapKind, v.Name, v.Items, v.Optional)
	}
	for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if v := source.Secret; v != nil {
			add(secretKind, v.Name, v.Items, v.Optional)
		}
		if v := source.ConfigMap; v != nil {
			add(configMapKind, v.Name, v.Items, v.Optional)
		}
	}
	return needs
}
