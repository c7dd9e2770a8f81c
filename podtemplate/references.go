package podtemplate

import corev1 "k8s.io/api/core/v1"

// A Reference is one use that a pod makes of a Secret or ConfigMap in its own
// namespace.
type Reference struct {
	// Kind is "Secret" or "ConfigMap".
	Kind string
	Name string
	// Key is the one key that is used, or empty if the whole object is.
	Key string
	// Optional is true if the pod starts without the object or the key.
	Optional bool
	// ImagePull is true for an entry of imagePullSecrets. It is always optional,
	// since the kubelet goes on without a pull secret that it cannot find.
	ImagePull bool
}

const (
	refSecret    = "Secret"
	refConfigMap = "ConfigMap"
)

// References lists the Secrets and ConfigMaps that t names: those of its init,
// ordinary and ephemeral containers, then of its volumes (the credentials of
// storage drivers included), then its image pull secrets.
//
// There is one Reference for each use, and for each of a volume's items, so an
// object can appear several times. References without a name are left out, as
// is whatever the pod reaches only through another object, such as its
// ServiceAccount.
func References(t *corev1.PodTemplateSpec) []Reference {
	if t == nil {
		return nil
	}
	var refs refList
	for i := range t.Spec.InitContainers {
		refs.addEnv(t.Spec.InitContainers[i].EnvFrom, t.Spec.InitContainers[i].Env)
	}
	for i := range t.Spec.Containers {
		refs.addEnv(t.Spec.Containers[i].EnvFrom, t.Spec.Containers[i].Env)
	}
	for i := range t.Spec.EphemeralContainers {
		refs.addEnv(t.Spec.EphemeralContainers[i].EnvFrom, t.Spec.EphemeralContainers[i].Env)
	}
	for i := range t.Spec.Volumes {
		refs.addFiles(&t.Spec.Volumes[i].VolumeSource)
		refs.addDriverCredentials(&t.Spec.Volumes[i].VolumeSource)
	}
	for _, s := range t.Spec.ImagePullSecrets {
		if s.Name != "" {
			refs = append(refs, Reference{Kind: refSecret, Name: s.Name, Optional: true, ImagePull: true})
		}
	}
	return refs
}

type refList []Reference

func (l *refList) add(kind, name, key string, optional *bool) {
	if name != "" {
		*l = append(*l, Reference{Kind: kind, Name: name, Key: key, Optional: optional != nil && *optional})
	}
}

func (l *refList) addEnv(from []corev1.EnvFromSource, env []corev1.EnvVar) {
	for _, source := range from {
		if r := source.ConfigMapRef; r != nil {
			l.add(refConfigMap, r.Name, "", r.Optional)
		}
		if r := source.SecretRef; r != nil {
			l.add(refSecret, r.Name, "", r.Optional)
		}
	}
	for _, v := range env {
		if v.ValueFrom == nil {
			continue
		}
		if r := v.ValueFrom.ConfigMapKeyRef; r != nil {
			l.add(refConfigMap, r.Name, r.Key, r.Optional)
		}
		if r := v.ValueFrom.SecretKeyRef; r != nil {
			l.add(refSecret, r.Name, r.Key, r.Optional)
		}
	}
}

func (l *refList) addFiles(v *corev1.VolumeSource) {
	if r := v.ConfigMap; r != nil {
		l.addItems(refConfigMap, r.Name, r.Items, r.Optional)
	}
	if r := v.Secret; r != nil {
		l.addItems(refSecret, r.SecretName, r.Items, r.Optional)
	}
	if v.Projected == nil {
		return
	}
	for _, source := range v.Projected.Sources {
		if r := source.ConfigMap; r != nil {
			l.addItems(refConfigMap, r.Name, r.Items, r.Optional)
		}
		if r := source.Secret; r != nil {
			l.addItems(refSecret, r.Name, r.Items, r.Optional)
		}
	}
}

func (l *refList) addItems(kind, name string, items []corev1.KeyToPath, optional *bool) {
	if len(items) == 0 {
		l.add(kind, name, "", optional)
	}
	for _, item := range items {
		l.add(kind, name, item.Key, optional)
	}
}

func (l *refList) addDriverCredentials(v *corev1.VolumeSource) {
	add := func(r *corev1.LocalObjectReference) {
		if r != nil {
			l.add(refSecret, r.Name, "", nil)
		}
	}
	if d := v.AzureFile; d != nil {
		l.add(refSecret, d.SecretName, "", nil)
	}
	if d := v.CephFS; d != nil {
		add(d.SecretRef)
	}
	if d := v.Cinder; d != nil {
		add(d.SecretRef)
	}
	if d := v.CSI; d != nil {
		add(d.NodePublishSecretRef)
	}
	if d := v.FlexVolume; d != nil {
		add(d.SecretRef)
	}
	if d := v.ISCSI; d != nil {
		add(d.SecretRef)
	}
	if d := v.RBD; d != nil {
		add(d.SecretRef)
	}
	if d := v.ScaleIO; d != nil {
		add(d.SecretRef)
	}
	if d := v.StorageOS; d != nil {
		add(d.SecretRef)
	}
}
