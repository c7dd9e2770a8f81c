package comparison

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

// A situation says what happens, and never what should come of it: that follows from the rule in score_test.go.
type situation struct {
	name       string
	object     func() client.Object // if it is not the group's
	from, to   change               // the first and the last desired object, both made from object
	created    event                // if not by a reconcile
	then       []event              // before the last desired object is reconciled
	admission  admit                // in force from the start; without one, the webhook is never called
	mayReplace bool
	counted    bool // it has a row in the table of requests
}

type group struct {
	name       string
	object     func() client.Object
	situations []situation
}

var groups = []group{
	{"Deployments", deployment, deployments},
	{"StatefulSets", statefulSet, statefulSets},
	{"Services", service, services},
	{"Jobs", job, jobs},
	{"Custom resources", widget, customResources},
	{"Admission", deployment, admissions},
	{"Migrations and restores", deployment, restores},
}

var (
	newImage = image("web:2")
	extraEnv = addEnv("EXTRA", "1")
	recreate = on(func(d *appsv1.Deployment) { d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType })
	restart  = pod(func(t *corev1.PodTemplateSpec) { t.Annotations = map[string]string{ways.RestartedAt: "now"} })
	sidecar  = pod(func(t *corev1.PodTemplateSpec) {
		t.Spec.Containers = append(t.Spec.Containers, corev1.Container{Name: "sidecar", Image: "mesh:1"})
	})
	probeByTCP = app(func(c *corev1.Container) {
		c.LivenessProbe.ProbeHandler = corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(1)}}
	})
	// The rule also makes each edit to the last desired object, where there may be nothing left to edit.
	tuneProbe = app(func(c *corev1.Container) {
		if c.LivenessProbe != nil {
			c.LivenessProbe.PeriodSeconds = 33
		}
	})
	editWorkingDir = app(func(c *corev1.Container) {
		if c.WorkingDir != "" {
			c.WorkingDir = "/tmp"
		}
	})
	renumberPort = app(func(c *corev1.Container) { c.Ports[0].ContainerPort = 1 })
	unnamePort   = app(func(c *corev1.Container) { c.Ports[0].Name = "" })
)

var deployments = []situation{
	{name: "The Deployment is new", created: func(*history) {}, counted: true},
	{name: "Nothing changes", counted: true},
	{name: "The image changes", to: newImage, counted: true},
	{name: "The image moves to `:latest`, which has another default pull policy", to: image("web:latest")},
	{name: "The strategy becomes Recreate", to: recreate, counted: true},
	{name: "An env var is dropped", from: extraEnv},
	{name: "`serviceAccountName` is dropped", from: pod(func(t *corev1.PodTemplateSpec) { t.Spec.ServiceAccountName = "web" })},
	{name: "`replicas` is dropped", from: replicas(new(int32(2))), to: replicas(nil)},
	{name: "An env var is given twice", to: all(extraEnv, addEnv("EXTRA", "2"))},
	{name: "A port number is given twice, under two names", to: app(func(c *corev1.Container) {
		c.Ports = append(c.Ports, corev1.ContainerPort{Name: "metrics", ContainerPort: c.Ports[0].ContainerPort})
	})},
	{name: "The image is edited by hand", then: []event{byHand(newImage)}, counted: true},
	{name: "A probe's handler is switched by hand", then: []event{byHand(probeByTCP)}},
	{name: "A named port is renumbered by hand", then: []event{byHand(renumberPort)}},
	{name: "An unnamed port is renumbered by hand", from: unnamePort, then: []event{byHand(renumberPort)}, to: unnamePort},
	{name: "The container is renamed by hand", then: []event{byHand(app(func(c *corev1.Container) { c.Name = "renamed" }))}},
	{name: "A probe is tuned by hand, then dropped", then: []event{byHand(tuneProbe)}, to: app(func(c *corev1.Container) { c.LivenessProbe = nil })},
	{name: "`workingDir` is edited by hand, then dropped", from: app(func(c *corev1.Container) { c.WorkingDir = "/srv" }), then: []event{byHand(editWorkingDir)}},
	{name: "An env var is added by hand", then: []event{byHand(extraEnv)}},
	{name: "`kubectl rollout restart`", then: []event{edit(ways.KubectlRollout, restart)}},
	{name: "An autoscaler sets `replicas`, then it is dropped", then: []event{byController(replicas(new(int32(2))))}, to: replicas(nil)},
	{name: "A controller adds a sidecar, then the image changes", then: []event{byController(sidecar)}, to: newImage},
	{name: "A controller adds a toleration to the operator's", from: tolerate("ours"), then: []event{byController(tolerate("theirs"))}, to: tolerate("ours")},
}

var statefulSets = []situation{
	{name: "The image changes, beside a claim template", to: newImage},
	{name: "The update strategy becomes OnDelete", to: on(func(s *appsv1.StatefulSet) {
		s.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	})},
	{name: "The claims' retention policy is dropped", from: on(func(s *appsv1.StatefulSet) {
		s.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
			WhenScaled: appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
		}
	})},
	{name: "A partition is set by hand, then the image changes", to: newImage, then: []event{byHand(on(func(s *appsv1.StatefulSet) {
		s.Spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(2))}
	}))}},
	{name: "A claim template grows, and replacing is allowed", mayReplace: true, to: on(func(s *appsv1.StatefulSet) {
		s.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests["storage"] = resource.MustParse("2Gi")
	})},
}

var (
	nodePort          = on(func(s *corev1.Service) { s.Spec.Type = corev1.ServiceTypeNodePort })
	otherServicePort  = on(func(s *corev1.Service) { s.Spec.Ports[0].Port = 81 })
	unnameServicePort = on(func(s *corev1.Service) { s.Spec.Ports[0].Name = "" })
)

var services = []situation{
	{name: "A port with a node port is renumbered", from: nodePort, to: all(nodePort, otherServicePort)},
	{name: "A LoadBalancer becomes a ClusterIP", from: on(func(s *corev1.Service) {
		s.Spec.Type = corev1.ServiceTypeLoadBalancer
		s.Spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal
	})},
	{name: "Session affinity is dropped", from: on(func(s *corev1.Service) { s.Spec.SessionAffinity = corev1.ServiceAffinityClientIP })},
	{name: "`PreferDualStack` is dropped", from: on(func(s *corev1.Service) { s.Spec.IPFamilyPolicy = new(corev1.IPFamilyPolicyPreferDualStack) })},
	{name: "An annotation is dropped", from: annotate("example.com/internal", "true")},
	{name: "Its only port, unnamed, is renumbered by hand", from: unnameServicePort, then: []event{byHand(otherServicePort)}, to: unnameServicePort},
	{name: "A controller annotates it, then a port changes", then: []event{byController(annotate("example.com/pool", "a"))}, to: otherServicePort},
}

var jobs = []situation{
	{name: "`backoffLimit` changes", to: on(func(j *batchv1.Job) { j.Spec.BackoffLimit = new(int32(2)) })},
	{name: "`parallelism` is set, after `completions` was defaulted", to: on(func(j *batchv1.Job) { j.Spec.Parallelism = new(int32(2)) })},
	{name: "The image changes, and replacing is allowed", mayReplace: true, to: newImage},
}

var bySerial = on(func(w *fixture.Widget) { w.Spec.ID, w.Spec.Serial = "", "two" })

var customResources = []situation{
	{name: "A field with a default is dropped", from: on(func(w *fixture.Widget) { w.Spec.Color = "red" })},
	{name: "A map loses its last key", from: on(func(w *fixture.Widget) { w.Spec.Limits = map[string]string{"cpu": "1"} })},
	{name: "One of two exclusive fields gives way to the other", to: bySerial},
	{name: "The same switch is made by hand", then: []event{byHand(bySerial)}},
	{name: "A controller adds to a list with keys, then a field changes", to: bySerial, then: []event{byController(on(func(w *fixture.Widget) {
		w.Spec.Parts = append(w.Spec.Parts, fixture.WidgetPart{Name: "handle"})
	}))}},
}

var anyChange = annotate("example.com/release", "2")

var admissions = []situation{
	{name: "A webhook rewrites the image and adds a sidecar on every write", admission: always(all(mirror, injectOnce)), to: extraEnv},
	{name: "A webhook rewrites the image on create only, then an annotation changes", admission: onCreate(mirror), to: anyChange},
	{name: "A webhook rewrites a Job's image on create only, then an annotation changes", object: job, admission: onCreate(mirror), to: anyChange},
	{name: "A webhook removes a field on create only, then an annotation changes", admission: onCreate(app(func(c *corev1.Container) { c.LivenessProbe = nil })), to: anyChange},
	{name: "A webhook that rewrites images is installed later", admission: allow, then: []event{install(always(mirror))}},
	{name: "A webhook defaults a custom resource's field from one that changes", object: widget, admission: always(regionFromID),
		to: on(func(w *fixture.Widget) { w.Spec.ID = "two" })},
	{name: "A new policy forbids the live image, which changes", admission: allow, then: []event{install(forbidImage("web:1"))}, to: newImage},
	{name: "The same, and the strategy becomes Recreate", admission: allow, then: []event{install(forbidImage("web:1"))}, to: all(newImage, recreate)},
}

var restores = []situation{
	{name: "An older operator's env var is dropped at once", created: byOldOperator, from: extraEnv},
	{name: "An older operator's env var is dropped a release later", created: byOldOperator, from: extraEnv, then: []event{reconcileFirst}},
	{name: "The object was made by hand, and has no owner", created: withoutOwner},
	{name: "The Deployment is restored from a backup", then: []event{restore}, counted: true},
	{name: "A Service is restored, and has a new address", object: service, from: nodePort, then: []event{restore}, to: nodePort},
	{name: "It is restored, and an env var is dropped at once", from: extraEnv, then: []event{restore}},
	{name: "It is restored, and an env var is dropped a release later", from: extraEnv, then: []event{restore, reconcileFirst}},
	{name: "It is restored with its `managedFields`, and an env var is dropped at once", from: extraEnv, then: []event{restoreWithManagers}},
	{name: "It is restored into another namespace", then: []event{restoreElsewhere}},
}
