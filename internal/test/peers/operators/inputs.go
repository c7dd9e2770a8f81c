package operators

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
)

const (
	secretKind    = "Secret"
	configMapKind = "ConfigMap"

	// inputsField indexes Apps by what their overrides name, as in "Secret/db".
	inputsField = "inputs"
	checksumKey = RecordPrefix + "checksum"
)

// An input is a Secret or ConfigMap that pods read.
type input struct{ kind, name string }

// inputsOf knows env, envFrom and plain volumes, and takes every input for required.
func inputsOf(pod *corev1.PodSpec) (inputs []input) {
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			inputs = appendEnvInputs(inputs, &containers[i])
		}
	}
	for _, volume := range pod.Volumes {
		switch {
		case volume.Secret != nil:
			inputs = append(inputs, input{secretKind, volume.Secret.SecretName})
		case volume.ConfigMap != nil:
			inputs = append(inputs, input{configMapKind, volume.ConfigMap.Name})
		}
	}
	return inputs
}

func appendEnvInputs(inputs []input, container *corev1.Container) []input {
	for _, env := range container.Env {
		switch from := env.ValueFrom; {
		case from == nil:
		case from.SecretKeyRef != nil:
			inputs = append(inputs, input{secretKind, from.SecretKeyRef.Name})
		case from.ConfigMapKeyRef != nil:
			inputs = append(inputs, input{configMapKind, from.ConfigMapKeyRef.Name})
		}
	}
	for _, from := range container.EnvFrom {
		switch {
		case from.SecretRef != nil:
			inputs = append(inputs, input{secretKind, from.SecretRef.Name})
		case from.ConfigMapRef != nil:
			inputs = append(inputs, input{configMapKind, from.ConfigMapRef.Name})
		}
	}
	return inputs
}

func indexInputs(obj client.Object) (values []string) {
	overrides := obj.(*v1.App).Spec.PodTemplate
	var pod corev1.PodTemplateSpec
	if overrides == nil || json.Unmarshal(overrides.Raw, &pod) != nil {
		return nil
	}
	for _, in := range inputsOf(&pod.Spec) {
		values = append(values, in.kind+"/"+in.name)
	}
	return values
}

func (r *reconciler) wakeUsers(kind string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) (requests []reconcile.Request) {
		apps := &v1.AppList{}
		uses := client.MatchingFields{inputsField: kind + "/" + obj.GetName()}
		if err := r.client.List(ctx, apps, client.InNamespace(obj.GetNamespace()), uses, client.UnsafeDisableDeepCopy); err != nil {
			log.FromContext(ctx).Error(err, "Cannot find the Apps that use an input")
		}
		for i := range apps.Items {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&apps.Items[i])})
		}
		return requests
	})
}

// stamp annotates pod with a hash of its inputs, which it reads from the cache without copying them.
func (r *reconciler) stamp(ctx context.Context, app *v1.App, pod *corev1.PodTemplateSpec) error {
	var contents []any
	for _, in := range inputsOf(&pod.Spec) {
		key := client.ObjectKey{Namespace: app.Namespace, Name: in.name}
		switch {
		case in == input{configMapKind, configMapName(app)}:
			contents = append(contents, app.Spec.Files) // the cache may be behind our own write
		case in.kind == secretKind:
			secret := &corev1.Secret{}
			if err := r.client.Get(ctx, key, secret, client.UnsafeDisableDeepCopy); err != nil {
				return err
			}
			contents = append(contents, secret.Data)
		default:
			config := &corev1.ConfigMap{}
			if err := r.client.Get(ctx, key, config, client.UnsafeDisableDeepCopy); err != nil {
				return err
			}
			contents = append(contents, config.Data, config.BinaryData)
		}
	}
	if len(contents) > 0 {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, checksumKey, hashOf(contents))
	}
	return nil
}
