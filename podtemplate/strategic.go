package podtemplate

import (
	"encoding/json"
	"errors"
	"fmt"

	yaml "go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// checkStrategicAlone refuses the settings that would make the result differ from strategic merge's.
func (m Merger) checkStrategicAlone() error {
	var other string
	switch {
	case m.AppendArgs:
		other = "AppendArgs"
	case m.AppendCommand:
		other = "AppendCommand"
	case m.InitContainersFirst:
		other = "InitContainersFirst"
	default:
		return nil
	}
	return fmt.Errorf("pod template: Strategic cannot be combined with %s, as strategic merge has no such setting; turn one of the two off", other)
}

// mergeStrategically applies each overlay by strategic merge. The result may share memory with base.
func (m Merger) mergeStrategically(base *corev1.PodTemplateSpec, overlays []corev1.PodTemplateSpec) (corev1.PodTemplateSpec, error) {
	if err := m.checkStrategicAlone(); err != nil {
		return corev1.PodTemplateSpec{}, err
	}
	merged := base
	for i, overlay := range overlays {
		var err error
		if merged, err = applyOverlay(merged, overlay); err != nil {
			return corev1.PodTemplateSpec{}, fmt.Errorf("pod template overlay %d: %w", i+1, err)
		}
	}
	if err := m.checkPrivileges(merged, base); err != nil {
		return corev1.PodTemplateSpec{}, fmt.Errorf("pod template: %w", err)
	}
	return *merged, nil
}

func (m Merger) patchStrategically(base *corev1.PodTemplateSpec, patch []byte) (corev1.PodTemplateSpec, error) {
	if err := m.checkStrategicAlone(); err != nil {
		return corev1.PodTemplateSpec{}, err
	}
	merged, err := applyPatch(base, patch)
	if err == nil {
		err = m.checkPrivileges(merged, base)
	}
	if err != nil {
		return corev1.PodTemplateSpec{}, fmt.Errorf("pod template patch: %w", err)
	}
	return *merged, nil
}

func applyOverlay(base *corev1.PodTemplateSpec, overlay corev1.PodTemplateSpec) (*corev1.PodTemplateSpec, error) {
	// An override that sets only a nodeSelector would be written with
	// "containers": null, and remove them all. An empty list leaves them alone.
	if overlay.Spec.Containers == nil && len(base.Spec.Containers) > 0 {
		overlay.Spec.Containers = []corev1.Container{}
	}
	patch, err := json.Marshal(overlay)
	if err != nil {
		return nil, notJSON("it")
	}
	return applyJSON(base, patch, nil)
}

func applyPatch(base *corev1.PodTemplateSpec, patch []byte) (*corev1.PodTemplateSpec, error) {
	root, err := parseTemplate(patch, nil)
	if err != nil {
		return nil, err
	}
	if root == nil {
		return base, nil
	}
	value, err := jsonValue(templateSchema(), root)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(value)
	if err != nil {
		return nil, notJSON("it")
	}
	return applyJSON(base, data, root)
}

// applyJSON returns base with a strategic merge patch in JSON applied to it.
// written is the patch as its author wrote it, or nil for an overlay.
func applyJSON(base *corev1.PodTemplateSpec, patch []byte, written *yaml.Node) (*corev1.PodTemplateSpec, error) {
	original, err := json.Marshal(base)
	if err != nil {
		return nil, notJSON("the template under it")
	}
	result, ok := tryStrategicMerge(original, patch)
	if !ok {
		return nil, explainRefusal(original, patch, written)
	}
	var merged corev1.PodTemplateSpec
	if json.Unmarshal(result, &merged) != nil {
		return nil, explainResult(result)
	}
	return &merged, nil
}

// tryStrategicMerge applies patch, and reports whether it could. It drops apimachinery's errors,
// which can print passwords, and stops its panics, as on a list that starts with null.
func tryStrategicMerge(original, patch []byte) (result []byte, ok bool) {
	defer func() {
		if recover() != nil {
			result, ok = nil, false
		}
	}()
	result, err := strategicpatch.StrategicMergePatch(original, patch, corev1.PodTemplateSpec{})
	return result, err == nil
}

// notJSON says that what cannot be encoded, without the encoder's error, which can quote a value.
func notJSON(what string) error {
	return errors.New(what + " cannot be written as JSON; check the Type of each IntOrString, and its managedFields")
}
