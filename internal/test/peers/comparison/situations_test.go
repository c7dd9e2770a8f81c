package comparison

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

type change func(*appsv1.Deployment)

// A situation is a history. It ends right if the Deployment equals a fresh
// create of the last desired one, changed by stays.
type situation struct {
	name     string
	from, to change // of the desired Deployment, both from the same base
	legacy   bool   // an older operator created it
	adopted  bool   // and one reconcile has run since
	by       string // the field manager of edit
	edit     change
	stays    change
	silent   bool // it must take no request
}

func app(f func(*corev1.Container)) change {
	return func(d *appsv1.Deployment) { f(&d.Spec.Template.Spec.Containers[0]) }
}

func replicas(count *int32) change {
	return func(d *appsv1.Deployment) { d.Spec.Replicas = count }
}

var (
	newImage  = app(func(c *corev1.Container) { c.Image = "web:2" })
	extraEnv  = app(func(c *corev1.Container) { c.Env = append(c.Env, corev1.EnvVar{Name: "EXTRA", Value: "1"}) })
	restarted = func(d *appsv1.Deployment) {
		d.Spec.Template.Annotations = map[string]string{"kubectl.kubernetes.io/restartedAt": "now"}
	}
	sidecar = func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers, corev1.Container{Name: "sidecar", Image: "mesh:1"})
	}
)

var situations = []situation{
	{name: "Nothing changed, and the operator restarted", silent: true},
	{name: "The image changes", to: newImage},
	{name: "An env var is dropped", from: extraEnv},
	{name: "The image is edited by hand", by: "kubectl-edit", edit: newImage},
	{name: "`kubectl rollout restart`", by: "kubectl-rollout", edit: restarted, stays: restarted},
	{name: "Another controller adds a sidecar", by: "mesh", edit: sidecar, stays: sidecar},
	{name: "`replicas` is dropped after an autoscaler has set it", by: "autoscaler", edit: replicas(new(int32(2))), to: replicas(nil), stays: replicas(new(int32(2)))},
	{name: "`replicas` is dropped before one has", from: replicas(new(int32(2))), to: replicas(nil), stays: replicas(new(int32(2)))},
	{name: "The strategy becomes Recreate", to: func(d *appsv1.Deployment) { d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType }},
	{name: "A probe's handler is switched by hand", by: "kubectl-edit", edit: app(func(c *corev1.Container) {
		c.LivenessProbe.ProbeHandler = corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(1)}}
	})},
	{name: "A named port is renumbered by hand", by: "kubectl-edit", edit: app(func(c *corev1.Container) { c.Ports[0].ContainerPort = 1 })},
	{name: "A probe that someone tuned is dropped", by: "kubectl-edit", edit: app(func(c *corev1.Container) { c.LivenessProbe.PeriodSeconds = 33 }),
		to: app(func(c *corev1.Container) { c.LivenessProbe = nil })},
	{name: "`serviceAccountName` is dropped", from: func(d *appsv1.Deployment) { d.Spec.Template.Spec.ServiceAccountName = "web" }},
	{name: "The image moves to `:latest`", to: app(func(c *corev1.Container) { c.Image = "web:latest" })},
	{name: "An older operator's env var is dropped a release later", legacy: true, adopted: true, from: extraEnv},
	{name: "An older operator's env var is dropped at once", legacy: true, from: extraEnv},
	{name: "The container is renamed by hand", by: "kubectl-edit", edit: app(func(c *corev1.Container) { c.Name = "renamed" })},
}
