package main

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const name = "shop-operator"

func namespace(s settings) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
}

func serviceAccount(s settings) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}
}

func clusterRole(s settings) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: name + ":" + s.namespace},
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{"shop.example.com"}, Resources: []string{"shops"}, Verbs: []string{"get", "list", "watch"}},
			{APIGroups: []string{"shop.example.com"}, Resources: []string{"shops/status"}, Verbs: []string{"update"}},
		},
	}
}

func clusterRoleBinding(s settings) *rbacv1.ClusterRoleBinding {
	role := clusterRole(s)
	return &rbacv1.ClusterRoleBinding{
		ObjectMeta: role.ObjectMeta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: s.namespace, Name: name}},
	}
}

func deployment(s settings) *appsv1.Deployment {
	fromField := func(variable, path string) corev1.EnvVar {
		return corev1.EnvVar{Name: variable, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
	}
	container := corev1.Container{
		Name:            "operator",
		Image:           s.image,
		ImagePullPolicy: corev1.PullAlways,
		Env:             []corev1.EnvVar{fromField("POD_NAME", "metadata.name"), fromField("POD_NAMESPACE", "metadata.namespace")},
	}
	if strings.HasSuffix(s.image, ":local") { // it was loaded onto the nodes, and is in no registry
		container.ImagePullPolicy = corev1.PullNever
	}
	if s.debug {
		container.Args = []string{"--debug"}
	}
	labels := map[string]string{"app.kubernetes.io/name": name}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{ServiceAccountName: name, Containers: []corev1.Container{container}},
			},
		},
	}
}
