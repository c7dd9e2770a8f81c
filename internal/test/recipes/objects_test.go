package recipes

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

var appKind = schema.GroupVersionKind{Group: "shop.example.com", Version: "v1", Kind: "App"}

type App struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec struct {
		Image     string `json:"image"`
		Autoscale bool   `json:"autoscale"`
		NodePort  int32  `json:"nodePort"`
	} `json:"spec"`
	Status struct {
		Migrated   string             `json:"migrated,omitempty"`
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

type AppList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []App `json:"items"`
}

func (a *App) DeepCopyObject() runtime.Object {
	clone := *a
	clone.ObjectMeta = *a.DeepCopy()
	clone.Status.Conditions = slices.Clone(a.Status.Conditions)
	return &clone
}

func (l *AppList) DeepCopyObject() runtime.Object {
	clone := &AppList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for _, app := range l.Items {
		clone.Items = append(clone.Items, *app.DeepCopyObject().(*App))
	}
	return clone
}

func namedAfter(app *App) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name}
}

func podLabels(app *App) map[string]string { return map[string]string{"app": app.Name} }

func pod(app *App) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: podLabels(app)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: app.Spec.Image}}},
	}
}

func deployment(app *App) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: namedAfter(app),
		Spec:       appsv1.DeploymentSpec{Replicas: ptr.To[int32](2), Selector: &metav1.LabelSelector{MatchLabels: podLabels(app)}, Template: pod(app)},
	}
}

func autoscaler(app *App) *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: namedAfter(app),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: app.Name},
			MinReplicas:    ptr.To[int32](3),
			MaxReplicas:    5,
		},
	}
}

func service(app *App) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: namedAfter(app),
		Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeNodePort, Selector: podLabels(app),
			Ports: []corev1.ServicePort{{Port: 80, NodePort: app.Spec.NodePort}},
		},
	}
}

func job(app *App) *batchv1.Job {
	template := pod(app)
	template.Labels = nil
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	template.Spec.Tolerations = []corev1.Toleration{{Key: "ours", Operator: corev1.TolerationOpExists}}
	return &batchv1.Job{ObjectMeta: namedAfter(app), Spec: batchv1.JobSpec{Template: template, BackoffLimit: ptr.To[int32](0)}}
}

func trustBundle(namespace string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "trust"}, Data: map[string]string{"ca.crt": "ours"}}
}
