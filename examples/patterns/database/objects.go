package database

import (
	"fmt"
	"net/url"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const port = 5432

func memberLabels(db *Database) map[string]string {
	return map[string]string{"database.example.com/member-of": db.Name}
}

func childMeta(db *Database) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: db.Namespace, Name: db.Name}
}

// credentials lacks the password and the URL, which are generated and derived.
func credentials(db *Database) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: childMeta(db), StringData: map[string]string{"user": "app"}}
}

func deriveURL(db *Database) func(data map[string][]byte, _ []byte) ([]byte, error) {
	return func(data map[string][]byte, _ []byte) ([]byte, error) {
		address := url.URL{
			Scheme: "postgres",
			User:   url.UserPassword(string(data["user"]), string(data["password"])),
			Host:   fmt.Sprintf("%s.%s:%d", db.Name, db.Namespace, port),
		}
		return []byte(address.String()), nil
	}
}

func fromCredentials(db *Database, variable, key string) []corev1.EnvVar {
	source := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: db.Name}, Key: key}
	return []corev1.EnvVar{{Name: variable, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: source}}}
}

func service(db *Database) *corev1.Service {
	return &corev1.Service{ObjectMeta: childMeta(db), Spec: corev1.ServiceSpec{
		ClusterIP: corev1.ClusterIPNone, Selector: memberLabels(db), Ports: []corev1.ServicePort{{Name: "sql", Port: port}},
	}}
}

func members(db *Database, image string) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{ObjectMeta: childMeta(db), Spec: appsv1.StatefulSetSpec{
		Replicas:    ptr.To(db.Spec.Replicas),
		ServiceName: db.Name,
		Selector:    &metav1.LabelSelector{MatchLabels: memberLabels(db)},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: memberLabels(db)},
			Spec: corev1.PodSpec{NodeSelector: db.Spec.NodeSelector, Containers: []corev1.Container{{
				Name: "database", Image: image, Env: fromCredentials(db, "PASSWORD", "password"),
				VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/data"}},
			}}},
		},
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{
			ObjectMeta: metav1.ObjectMeta{Name: "data"},
			Spec: corev1.PersistentVolumeClaimSpec{
				StorageClassName: db.Spec.StorageClass,
				AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: db.Spec.Storage}},
			},
		}},
	}}
}

// migration has one name for all images, so that two never run at once.
func migration(db *Database) *batchv1.Job {
	return &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: db.Namespace, Name: db.Name + "-migrate"}, Spec: batchv1.JobSpec{
		BackoffLimit:            ptr.To[int32](0),
		TTLSecondsAfterFinished: ptr.To[int32](3600),
		Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever,
			Containers:    []corev1.Container{{Name: "migrate", Image: db.Spec.Image, Args: []string{"migrate"}, Env: fromCredentials(db, "URL", "url")}},
		}},
	}}
}
