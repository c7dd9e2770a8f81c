package operators

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	example "github.com/workloadkit/workloadkit/examples/operator/controller"
)

// These are the example operator's children. The command headline checks that they come out the same.

const managedBy = "app.kubernetes.io/managed-by"

func podLabels(app *v1.App) map[string]string {
	return map[string]string{"app.kubernetes.io/name": app.Name, managedBy: example.Name}
}

func objectMeta(app *v1.App, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: app.Namespace, Name: name, Labels: podLabels(app)}
}

func configMapName(app *v1.App) string { return app.Name + "-files" }

func configMap(app *v1.App) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: objectMeta(app, configMapName(app)), Data: app.Spec.Files}
}

// podTemplate merges the overrides through maps, the faster of strategic merge's two entry points.
func podTemplate(app *v1.App) (pod corev1.PodTemplateSpec, _ error) {
	base := defaults(app)
	if app.Spec.PodTemplate == nil {
		return base, nil
	}
	var patch map[string]any
	if err := utiljson.Unmarshal(app.Spec.PodTemplate.Raw, &patch); err != nil {
		return pod, err
	}
	original, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&base)
	if err != nil {
		return pod, err
	}
	merged, err := strategicpatch.StrategicMergeMapPatch(original, patch, &base)
	if err != nil {
		return pod, err
	}
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(merged, &pod)
	return pod, err
}

func defaults(app *v1.App) corev1.PodTemplateSpec {
	container := corev1.Container{Name: "app", Image: app.Spec.Image, SecurityContext: &corev1.SecurityContext{AllowPrivilegeEscalation: new(false)}}
	for _, port := range app.Spec.Ports {
		container.Ports = append(container.Ports, corev1.ContainerPort{Name: port.Name, ContainerPort: port.Port, Protocol: port.Protocol})
	}
	var volumes []corev1.Volume
	if len(app.Spec.Files) > 0 {
		files := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMapName(app)}}
		volumes = []corev1.Volume{{Name: "files", VolumeSource: corev1.VolumeSource{ConfigMap: files}}}
		container.VolumeMounts = []corev1.VolumeMount{{Name: "files", MountPath: "/etc/app", ReadOnly: true}}
	}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: podLabels(app)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{container}, Volumes: volumes},
	}
}

func workload(app *v1.App, pod corev1.PodTemplateSpec) client.Object {
	selector := &metav1.LabelSelector{MatchLabels: podLabels(app)}
	if app.Spec.Mode == v1.ModeDaemonSet {
		return &appsv1.DaemonSet{ObjectMeta: objectMeta(app, app.Name), Spec: appsv1.DaemonSetSpec{Selector: selector, Template: pod}}
	}
	return &appsv1.Deployment{
		ObjectMeta: objectMeta(app, app.Name),
		Spec:       appsv1.DeploymentSpec{Replicas: app.Spec.Replicas, Selector: selector, Template: pod},
	}
}

// service spells out the default protocol, so that its ports compare equal to the live ones.
func service(app *v1.App) *corev1.Service {
	spec := corev1.ServiceSpec{Selector: podLabels(app)}
	for _, port := range app.Spec.Ports {
		spec.Ports = append(spec.Ports, corev1.ServicePort{
			Name: port.Name, Port: port.Port, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP), TargetPort: intstr.FromString(port.Name),
		})
	}
	return &corev1.Service{ObjectMeta: objectMeta(app, app.Name), Spec: spec}
}
