package checksum

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/workloadkit/workloadkit/podtemplate"
)

// referencesOf is [podtemplate.References], with those of a volume that no
// container uses made optional. The kubelet skips such a volume, so the pod starts
// without its Secret. What exists still counts: a sidecar that a webhook injects
// may mount it.
func referencesOf(t *corev1.PodTemplateSpec) []podtemplate.Reference {
	withoutVolumes := *t
	withoutVolumes.Spec.Volumes = nil
	refs := podtemplate.References(&withoutVolumes)

	used := usedVolumes(&t.Spec)
	var oneVolume corev1.PodTemplateSpec
	for i := range t.Spec.Volumes {
		oneVolume.Spec.Volumes = t.Spec.Volumes[i : i+1]
		unused := !used.Has(t.Spec.Volumes[i].Name)
		for _, ref := range podtemplate.References(&oneVolume) {
			ref.Optional = ref.Optional || unused
			refs = append(refs, ref)
		}
	}
	return refs
}

// usedVolumes names the volumes that the kubelet sets up, as its GetPodVolumeNames does.
func usedVolumes(spec *corev1.PodSpec) sets.Set[string] {
	used := sets.New[string]()
	add := func(mounts []corev1.VolumeMount, devices []corev1.VolumeDevice) {
		for _, mount := range mounts {
			used.Insert(mount.Name)
		}
		for _, device := range devices {
			used.Insert(device.Name)
		}
	}
	for i := range spec.InitContainers {
		add(spec.InitContainers[i].VolumeMounts, spec.InitContainers[i].VolumeDevices)
	}
	for i := range spec.Containers {
		add(spec.Containers[i].VolumeMounts, spec.Containers[i].VolumeDevices)
	}
	for i := range spec.EphemeralContainers {
		add(spec.EphemeralContainers[i].VolumeMounts, spec.EphemeralContainers[i].VolumeDevices)
	}
	return used
}
