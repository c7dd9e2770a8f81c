package migration

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

// This file has what the port leaves as it is.

const (
	finalizer          = "shop.example.com/account"
	checksumAnnotation = "shop.example.com/checksum"
)

var appKind = schema.GroupVersionKind{Group: "migration.example.com", Version: "v1", Kind: "App"}

type App struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   AppSpec `json:"spec"`
	Status struct {
		ObservedGeneration int64              `json:"observedGeneration,omitempty"`
		Phase              string             `json:"phase,omitempty"`
		Migrated           string             `json:"migrated,omitempty"`
		Conditions         []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

type AppSpec struct {
	Version   string                 `json:"version"`
	Schema    string                 `json:"schema"`
	Storage   resource.Quantity      `json:"storage"`
	Overrides corev1.PodTemplateSpec `json:"overrides"`
}

type AppList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []App `json:"items"`
}

func (a *App) DeepCopyObject() runtime.Object {
	clone := *a
	clone.ObjectMeta, clone.Spec.Overrides = *a.DeepCopy(), *a.Spec.Overrides.DeepCopy()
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

// accounts stands for a system outside the cluster, which needs each App's password.
type accounts struct{ passwords sync.Map }

func (a *accounts) Register(app *App, password []byte) { a.passwords.Store(app.Name, string(password)) }
func (a *accounts) Remove(app *App)                    { a.passwords.Delete(app.Name) }

func oldChecksum(secret *corev1.Secret) string {
	return fmt.Sprintf("%x", sha256.Sum256(secret.Data["password"]))
}

func phase(isReady bool) string {
	if isReady {
		return "Running"
	}
	return "Pending"
}

func available(web *appsv1.Deployment) metav1.Condition {
	if web.Status.AvailableReplicas == 0 {
		return metav1.Condition{Type: "Available", Status: metav1.ConditionFalse, Reason: "NoPod"}
	}
	return metav1.Condition{Type: "Available", Status: metav1.ConditionTrue, Reason: "Serving"}
}

func named(app *App, part string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name + "-" + part}
}

func podLabels(app *App, part string) map[string]string {
	return map[string]string{"app": app.Name, "part": part}
}

func podOf(app *App, part, tag string) corev1.PodTemplateSpec {
	password := &corev1.SecretKeySelector{Key: "password"}
	password.Name = credentials(app).Name
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: podLabels(app, part)},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "app", Image: part + ":" + tag,
			Env: []corev1.EnvVar{{Name: "PASSWORD", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: password}}},
		}}},
	}
}

func webPod(app *App) corev1.PodTemplateSpec { return podOf(app, "web", app.Spec.Version) }

func credentials(app *App) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: named(app, "credentials")}
}

func deployment(app *App, pod corev1.PodTemplateSpec) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: named(app, "web"),
		Spec:       appsv1.DeploymentSpec{Replicas: ptr.To[int32](1), Selector: &metav1.LabelSelector{MatchLabels: podLabels(app, "web")}, Template: pod},
	}
}

func statefulSet(app *App) *appsv1.StatefulSet {
	claim := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}}
	claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: app.Spec.Storage}
	return &appsv1.StatefulSet{
		ObjectMeta: named(app, "db"),
		Spec: appsv1.StatefulSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: podLabels(app, "db")}, Template: podOf(app, "db", app.Spec.Version),
			VolumeClaimTemplates: []corev1.PersistentVolumeClaim{claim},
		},
	}
}

func service(app *App) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: named(app, "web"),
		Spec:       corev1.ServiceSpec{Selector: podLabels(app, "web"), Ports: []corev1.ServicePort{{Port: 80}}},
	}
}

func job(app *App) *batchv1.Job {
	pod := podOf(app, "migrate", app.Spec.Schema)
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	return &batchv1.Job{ObjectMeta: named(app, "migrate"), Spec: batchv1.JobSpec{Template: pod}}
}
