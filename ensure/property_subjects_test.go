package ensure_test

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A subject is a kind whose valid specs are all combinations of its features' forms.
type subject struct {
	kind      string
	base      client.Object
	features  []feature
	additions []change // what others may add, which must stay
}

type feature struct {
	name    string
	forms   []change // nil leaves it unset
	tampers []change // hand edits of any form that is set, which must be undone
}

func subjects() []subject {
	two, half := ptr.To(intstr.FromInt32(2)), ptr.To(intstr.FromString("50%"))
	workload := func(kind string, base client.Object, own ...feature) subject {
		return subject{kind, base, slices.Concat(metadataFeatures(), podFeatures(), own),
			[]change{label("theirs", "1"), annotation("theirs", "1"), podAnnotation(restartedAt, "now"), limit("ephemeral-storage", "1Gi"), sidecarFirst}}
	}
	return []subject{
		workload("Deployment", deployment(),
			feature{"strategy", []change{nil, strategy("RollingUpdate"), strategy("Recreate"),
				on(func(d *appsv1.Deployment) {
					d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: two}
				}),
				on(func(d *appsv1.Deployment) {
					d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: half}
				}),
			}, []change{strategy("Recreate")}},
			feature{"history", []change{nil, on(func(d *appsv1.Deployment) { d.Spec.RevisionHistoryLimit = ptr.To[int32](0) })}, nil},
			feature{"minReadySeconds", []change{nil, on(func(d *appsv1.Deployment) { d.Spec.MinReadySeconds = 5 })}, nil}),
		workload("DaemonSet", daemonSet(),
			feature{"strategy", []change{nil, strategy("RollingUpdate"), strategy("OnDelete"),
				on(func(d *appsv1.DaemonSet) {
					d.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxUnavailable: two}
				}),
			}, []change{strategy("OnDelete")}}),
		workload("StatefulSet", statefulSet(claimTemplate),
			feature{"strategy", []change{nil, strategy("RollingUpdate"), strategy("OnDelete"), on(func(s *appsv1.StatefulSet) {
				s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: ptr.To[int32](2)}
			})}, []change{strategy("OnDelete")}},
			feature{"retention", []change{nil, on(func(s *appsv1.StatefulSet) {
				s.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenScaled: "Delete"}
			})}, nil}),
		workload("CronJob", cronJob(),
			feature{"concurrency", []change{nil, on(func(c *batchv1.CronJob) { c.Spec.ConcurrencyPolicy = "Forbid" })},
				[]change{on(func(c *batchv1.CronJob) { c.Spec.ConcurrencyPolicy = "Replace" })}},
			feature{"completions", []change{nil, on(func(c *batchv1.CronJob) { c.Spec.JobTemplate.Spec.Completions = ptr.To[int32](2) })}, nil},
			feature{"suspend", []change{nil, on(func(c *batchv1.CronJob) { c.Spec.Suspend = ptr.To(true) })}, nil}),
		{"Service", service(), append(metadataFeatures(), serviceFeatures()...), []change{label("theirs", "1"), annotation("theirs", "1")}},
	}
}

// sidecarFirst goes in front, where its place does not depend on ours.
var sidecarFirst = pod(func(p *corev1.PodSpec) {
	p.Containers = slices.Insert(p.Containers, 0, corev1.Container{Name: "sidecar", Image: "sidecar:1"})
})

func metadataFeatures() []feature {
	return []feature{
		{"label", []change{nil, label("example.com/a", "1"), label("example.com/a", "")},
			[]change{label("example.com/a", "x"), func(o client.Object) { delete(o.GetLabels(), "example.com/a") }}},
		{"annotation", []change{nil, annotation("a", "1"), annotation("a", "2")}, []change{annotation("a", "x")}},
	}
}

func podFeatures() []feature {
	seccomp := func(profile corev1.SeccompProfile) change {
		return pod(func(p *corev1.PodSpec) {
			p.SecurityContext = &corev1.PodSecurityContext{SeccompProfile: profile.DeepCopy()}
		})
	}
	local := seccomp(corev1.SeccompProfile{Type: "Localhost", LocalhostProfile: ptr.To("p.json")})
	ports := func(list ...corev1.ContainerPort) change {
		return app(func(c *corev1.Container) { c.Ports = slices.Clone(list) })
	}
	preStop := func(handler corev1.LifecycleHandler) change {
		return app(func(c *corev1.Container) { c.Lifecycle = &corev1.Lifecycle{PreStop: handler.DeepCopy()} })
	}
	args := func(list ...string) change { return app(func(c *corev1.Container) { c.Args = slices.Clone(list) }) }
	policy := func(p corev1.PullPolicy) change { return app(func(c *corev1.Container) { c.ImagePullPolicy = p }) }
	spread := func(key string) change {
		return pod(func(p *corev1.PodSpec) {
			p.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: "ScheduleAnyway", LabelSelector: selector()}}
		})
	}
	readiness := func(p corev1.Probe) change { return app(func(c *corev1.Container) { c.ReadinessProbe = p.DeepCopy() }) }
	return []feature{
		{"image", []change{image("web:1"), image("web:2"), image("web:latest"), image("web")}, []change{image("web:hacked")}},
		{"pull policy", []change{nil, nil, policy("Never"), policy("Always")}, []change{policy("IfNotPresent")}},
		{"env", []change{nil, env("A", "1"), env("A", "2", "B", "2"), env("B", "2", "A", "1"), envFromField, all(envFromField, addEnv("B", ""))},
			[]change{env(), envFromField, env("A", "x"), app(func(c *corev1.Container) { slices.Reverse(c.Env) })}},
		{"args", []change{nil, args("a"), args("a", "b")}, []change{args("a", "b", "x"), args()}},
		{"ports", []change{nil, containerPort("http", 80), containerPort("http", 81),
			ports(corev1.ContainerPort{Name: "http", ContainerPort: 53}, corev1.ContainerPort{Name: "dns", ContainerPort: 53, Protocol: "UDP"})},
			[]change{containerPort("http", 9), ports()}},
		{"liveness", []change{nil, probe(byHTTP), probe(byTCP), probe(byExec), all(probe(byGRPC), tuneProbe)},
			[]change{probe(byExec), probe(byHTTP), app(func(c *corev1.Container) { c.LivenessProbe = nil })}},
		{"readiness", []change{nil, readiness(corev1.Probe{ProbeHandler: byHTTP}), readiness(corev1.Probe{ProbeHandler: byHTTP, FailureThreshold: 9})}, nil},
		{"lifecycle", []change{nil, preStop(corev1.LifecycleHandler{Exec: byExec.Exec}), preStop(corev1.LifecycleHandler{HTTPGet: byHTTP.HTTPGet})},
			[]change{preStop(corev1.LifecycleHandler{Exec: byExec.Exec})}},
		{"limits", []change{nil, limit("cpu", "500m"), all(limit("cpu", "1000m"), limit("memory", "1Gi"))}, []change{limit("cpu", "9")}},
		{"security", []change{nil, security(&corev1.SecurityContext{}), security(&corev1.SecurityContext{RunAsUser: ptr.To[int64](0)}),
			security(&corev1.SecurityContext{Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}}),
			security(&corev1.SecurityContext{Capabilities: &corev1.Capabilities{}, Privileged: ptr.To(false)})}, []change{security(nil)}},
		{"seccomp", []change{nil, seccomp(corev1.SeccompProfile{Type: "RuntimeDefault"}), local}, []change{local, seccomp(corev1.SeccompProfile{Type: "Unconfined"})}},
		{"volume", []change{nil, volume(fromEmptyDir), volume(fromSecret), volume(fromConfigMap), volume(fromProjected),
			volume(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: "Memory"}})},
			[]change{volume(fromSecret), volume(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/tmp"}})}},
		{"containers", []change{nil, container("proxy"), all(container("logs"), container("proxy"))}, nil},
		{"init containers", []change{nil, initContainers("a"), initContainers("a", "b"), initContainers("b", "a")},
			[]change{initContainers(), pod(func(p *corev1.PodSpec) { slices.Reverse(p.InitContainers) })}},
		{"tolerations", []change{nil, tolerations("a"), tolerations("a", "b")}, []change{tolerations("a", "x")}},
		{"service account", []change{nil, serviceAccount("a"), serviceAccount("b")}, []change{serviceAccount("x")}},
		{"spread", []change{nil, spread("zone"), spread("host")}, nil},
		{"pod annotation", []change{nil, podAnnotation("a", "1"), podAnnotation("a", "2")}, []change{podAnnotation("a", "x")}},
		{"host network", []change{nil, nil, pod(func(p *corev1.PodSpec) { p.HostNetwork, p.DNSPolicy = true, "ClusterFirstWithHostNet" })}, nil},
		{"grace period", []change{nil, pod(func(p *corev1.PodSpec) { p.TerminationGracePeriodSeconds = ptr.To[int64](0) })},
			[]change{pod(func(p *corev1.PodSpec) { p.TerminationGracePeriodSeconds = nil })}},
		{"pod label", []change{nil, func(o client.Object) { metav1.SetMetaDataLabel(&templateOf(o).ObjectMeta, "track", "stable") }}, nil},
	}
}

func serviceFeatures() []feature {
	ports := func(list ...corev1.ServicePort) change {
		return serviceSpec(func(s *corev1.ServiceSpec) { s.Ports = slices.Clone(list) })
	}
	exposed := func(t corev1.ServiceType, f func(*corev1.ServiceSpec)) change {
		return all(serviceType(t), serviceSpec(f))
	}
	local := func(s *corev1.ServiceSpec) { s.ExternalTrafficPolicy = "Local" }
	affinity := func(seconds *int32) change {
		return serviceSpec(func(s *corev1.ServiceSpec) {
			if s.SessionAffinity = "ClientIP"; seconds != nil {
				s.SessionAffinityConfig = &corev1.SessionAffinityConfig{ClientIP: &corev1.ClientIPConfig{TimeoutSeconds: seconds}}
			}
		})
	}
	return []feature{
		{"type", []change{nil, serviceType("ClusterIP"), serviceType("NodePort"), serviceType("LoadBalancer"),
			exposed("NodePort", local), exposed("LoadBalancer", local),
			exposed("LoadBalancer", func(s *corev1.ServiceSpec) { s.AllocateLoadBalancerNodePorts = ptr.To(false) }),
			exposed("LoadBalancer", func(s *corev1.ServiceSpec) { s.LoadBalancerSourceRanges = []string{"192.0.2.0/24"} }),
			exposed("ClusterIP", func(s *corev1.ServiceSpec) { s.ExternalIPs = []string{"192.0.2.1"} }),
			exposed("ExternalName", func(s *corev1.ServiceSpec) { s.ExternalName = "db.example.com" }),
		}, []change{serviceType("LoadBalancer")}},
		{"ports", []change{ports(corev1.ServicePort{Name: "http", Port: 80}), ports(corev1.ServicePort{Name: "http", Port: 443, TargetPort: intstr.FromString("tls")}),
			ports(corev1.ServicePort{Name: "http", Port: 80, TargetPort: intstr.FromInt32(8080)}, corev1.ServicePort{Name: "metrics", Port: 9090}),
			ports(corev1.ServicePort{Name: "metrics", Port: 80}, corev1.ServicePort{Name: "http", Port: 9090, AppProtocol: ptr.To("http")}),
			ports(corev1.ServicePort{Name: "http", Port: 53, Protocol: "UDP"}, corev1.ServicePort{Name: "tcp", Port: 53}),
		}, []change{servicePort(7), serviceSpec(func(s *corev1.ServiceSpec) { slices.Reverse(s.Ports) })}},
		{"selector", []change{serviceSpec(func(s *corev1.ServiceSpec) { s.Selector["app"] = "web" }), serviceSpec(func(s *corev1.ServiceSpec) { s.Selector["tier"] = "front" })},
			[]change{serviceSpec(func(s *corev1.ServiceSpec) { s.Selector["version"] = "x" })}},
		{"affinity", []change{nil, affinity(nil), affinity(ptr.To[int32](60))},
			[]change{serviceSpec(func(s *corev1.ServiceSpec) { s.SessionAffinity = "None" })}},
		{"not-ready addresses", []change{nil, serviceSpec(func(s *corev1.ServiceSpec) { s.PublishNotReadyAddresses = true })},
			[]change{serviceSpec(func(s *corev1.ServiceSpec) { s.PublishNotReadyAddresses = false })}},
	}
}
