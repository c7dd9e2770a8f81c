package comparison

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

// The workloads run no pods. Their controllers then answer a write with a final
// status, so that no later update of it can race with a way and change its requests.

func deployment() client.Object {
	d := ways.Deployment(1, 3)
	d.Spec.Paused = true
	return d
}

func statefulSet() client.Object {
	d := ways.Deployment(1, 3).Spec
	return &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{
		Replicas: d.Replicas, Selector: d.Selector, Template: d.Template, ServiceName: "web",
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{
			ObjectMeta: metav1.ObjectMeta{Name: "data"},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
			},
		}},
	}}
}

func job() client.Object {
	template := ways.Deployment(1, 3).Spec.Template
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return &batchv1.Job{Spec: batchv1.JobSpec{Suspend: new(true), Template: template}}
}

func service() client.Object {
	return &corev1.Service{Spec: corev1.ServiceSpec{
		Selector: map[string]string{"app": "web"},
		Ports:    []corev1.ServicePort{{Name: "http", Port: 80, TargetPort: intstr.FromInt32(8080)}},
	}}
}

func widget() client.Object {
	return &fixture.Widget{Spec: fixture.WidgetSpec{ID: "one", Parts: []fixture.WidgetPart{{Name: "lid"}}}}
}

const widgetDefinition = `
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-validations: [{rule: has(self.id) != has(self.serial), message: give an id or a serial}]
            properties:
              id: {type: string}
              serial: {type: string}
              region: {type: string}
              enabled: {type: boolean}
              color: {type: string, default: blue}
              limits: {type: object, additionalProperties: {type: string}}
              parts:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string}, count: {type: integer}}}
`

// A change modifies an object in place.
type change func(client.Object)

func on[T client.Object](f func(T)) change {
	return func(obj client.Object) { f(obj.(T)) }
}

func all(changes ...change) change {
	return func(obj client.Object) {
		for _, c := range changes {
			if c != nil {
				c(obj)
			}
		}
	}
}

func changed(obj client.Object, changes ...change) client.Object {
	obj = obj.DeepCopyObject().(client.Object)
	all(changes...)(obj)
	return obj
}

func pod(f func(*corev1.PodTemplateSpec)) change {
	return func(obj client.Object) {
		switch obj := obj.(type) {
		case *appsv1.Deployment:
			f(&obj.Spec.Template)
		case *appsv1.StatefulSet:
			f(&obj.Spec.Template)
		case *batchv1.Job:
			f(&obj.Spec.Template)
		}
	}
}

func app(f func(*corev1.Container)) change {
	return pod(func(t *corev1.PodTemplateSpec) { f(&t.Spec.Containers[0]) })
}

func image(name string) change {
	return app(func(c *corev1.Container) { c.Image = name })
}

func addEnv(name, value string) change {
	return app(func(c *corev1.Container) { c.Env = append(c.Env, corev1.EnvVar{Name: name, Value: value}) })
}

func tolerate(key string) change {
	return pod(func(t *corev1.PodTemplateSpec) {
		t.Spec.Tolerations = append(t.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	})
}

func replicas(count *int32) change {
	return on(func(d *appsv1.Deployment) { d.Spec.Replicas = count })
}

func annotate(key, value string) change {
	return func(obj client.Object) {
		meta := metav1.ObjectMeta{Annotations: obj.GetAnnotations()}
		metav1.SetMetaDataAnnotation(&meta, key, value)
		obj.SetAnnotations(meta.Annotations)
	}
}
