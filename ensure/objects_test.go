package ensure_test

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// change modifies a desired or a live object.
type change = func(client.Object)

func with[T client.Object](obj T, changes ...change) T {
	obj = obj.DeepCopyObject().(T)
	for _, change := range changes {
		change(obj)
	}
	return obj
}

func on[T client.Object](f func(T)) change { return func(obj client.Object) { f(obj.(T)) } }

func pod(f func(*corev1.PodSpec)) change { return func(obj client.Object) { f(podSpecOf(obj)) } }

// podSpecOf returns nil for an object without one.
func podSpecOf(obj client.Object) *corev1.PodSpec {
	if p, isPod := obj.(*corev1.Pod); isPod {
		return &p.Spec
	}
	if template := templateOf(obj); template != nil {
		return &template.Spec
	}
	return nil
}

func app(f func(*corev1.Container)) change {
	return pod(func(p *corev1.PodSpec) {
		for i := range p.Containers {
			if p.Containers[i].Name == "app" {
				f(&p.Containers[i])
			}
		}
	})
}

func all(changes ...change) change {
	return func(obj client.Object) {
		for _, change := range changes {
			change(obj)
		}
	}
}

func templateOf(obj client.Object) *corev1.PodTemplateSpec {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return &o.Spec.Template
	case *appsv1.DaemonSet:
		return &o.Spec.Template
	case *appsv1.StatefulSet:
		return &o.Spec.Template
	case *batchv1.Job:
		return &o.Spec.Template
	case *batchv1.CronJob:
		return &o.Spec.JobTemplate.Spec.Template
	case *Widget:
		return o.Spec.Template
	}
	return nil
}

var web = metav1.ObjectMeta{Name: "web"}

func selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
}

func template() corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "web:1"}}},
	}
}

// The workloads start no pods unless a test asks for them.

func deployment(changes ...change) *appsv1.Deployment {
	return with(&appsv1.Deployment{ObjectMeta: web, Spec: appsv1.DeploymentSpec{
		Replicas: ptr.To[int32](0), Selector: selector(), Template: template(),
	}}, changes...)
}

func statefulSet(changes ...change) *appsv1.StatefulSet {
	return with(&appsv1.StatefulSet{ObjectMeta: web, Spec: appsv1.StatefulSetSpec{
		Replicas: ptr.To[int32](0), Selector: selector(), Template: template(), ServiceName: "web",
	}}, changes...)
}

func daemonSet(changes ...change) *appsv1.DaemonSet {
	d := &appsv1.DaemonSet{ObjectMeta: web, Spec: appsv1.DaemonSetSpec{Selector: selector(), Template: template()}}
	d.Spec.Template.Spec.NodeSelector = map[string]string{"pool": "none"}
	return with(d, changes...)
}

func job(changes ...change) *batchv1.Job {
	j := &batchv1.Job{ObjectMeta: web, Spec: batchv1.JobSpec{Template: template()}}
	j.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return with(j, changes...)
}

func cronJob(changes ...change) *batchv1.CronJob {
	return with(&batchv1.CronJob{ObjectMeta: web, Spec: batchv1.CronJobSpec{
		Schedule: "0 0 29 2 *", JobTemplate: batchv1.JobTemplateSpec{Spec: job().Spec},
	}}, changes...)
}

func barePod(changes ...change) *corev1.Pod {
	return with(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web", Labels: template().Labels}, Spec: template().Spec}, changes...)
}

func service(changes ...change) *corev1.Service {
	return with(&corev1.Service{ObjectMeta: web, Spec: corev1.ServiceSpec{
		Selector: map[string]string{"app": "web"}, Ports: []corev1.ServicePort{{Name: "http", Port: 80}},
	}}, changes...)
}

func configMap(changes ...change) *corev1.ConfigMap {
	return with(&corev1.ConfigMap{ObjectMeta: web, Data: map[string]string{"a": "1"}}, changes...)
}

func secret(changes ...change) *corev1.Secret {
	return with(&corev1.Secret{ObjectMeta: web, Data: map[string][]byte{"password": []byte("hunter2-secret")}}, changes...)
}

func volumeClaim() *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}
}

func named(name string) change { return func(obj client.Object) { obj.SetName(name) } }

func label(key, value string) change {
	return func(obj client.Object) { obj.SetLabels(put(obj.GetLabels(), key, value)) }
}

func annotation(key, value string) change {
	return func(obj client.Object) { obj.SetAnnotations(put(obj.GetAnnotations(), key, value)) }
}

func podAnnotation(key, value string) change {
	return func(obj client.Object) { templateOf(obj).Annotations = put(templateOf(obj).Annotations, key, value) }
}

func put(entries map[string]string, key, value string) map[string]string {
	if entries == nil {
		entries = map[string]string{}
	}
	entries[key] = value
	return entries
}

func finalizers(names ...string) change { return func(obj client.Object) { obj.SetFinalizers(names) } }

func image(name string) change { return app(func(c *corev1.Container) { c.Image = name }) }

func replicas(count *int32) change {
	return func(obj client.Object) {
		switch o := obj.(type) {
		case *appsv1.Deployment:
			o.Spec.Replicas = count
		case *appsv1.StatefulSet:
			o.Spec.Replicas = count
		}
	}
}

func scaled(count int32) change { return replicas(&count) }

// env sets the variables, given as names and values in turn.
func env(pairs ...string) change {
	return all(app(func(c *corev1.Container) { c.Env = nil }), addEnv(pairs...))
}

func addEnv(pairs ...string) change {
	return app(func(c *corev1.Container) {
		for i := 0; i < len(pairs); i += 2 {
			c.Env = append(c.Env, corev1.EnvVar{Name: pairs[i], Value: pairs[i+1]})
		}
	})
}

var envFromField = app(func(c *corev1.Container) {
	c.Env = []corev1.EnvVar{{Name: "A", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}}}
})

func container(name string) change {
	return pod(func(p *corev1.PodSpec) {
		p.Containers = append(p.Containers, corev1.Container{Name: name, Image: name + ":1"})
	})
}

func initContainer(name string) change {
	return pod(func(p *corev1.PodSpec) {
		p.InitContainers = append(p.InitContainers, corev1.Container{Name: name, Image: "init:1"})
	})
}

// initContainers replaces those that the pod has.
func initContainers(names ...string) change {
	return func(obj client.Object) {
		podSpecOf(obj).InitContainers = nil
		for _, name := range names {
			initContainer(name)(obj)
		}
	}
}

func volume(source corev1.VolumeSource) change {
	return pod(func(p *corev1.PodSpec) { p.Volumes = []corev1.Volume{{Name: "data", VolumeSource: *source.DeepCopy()}} })
}

var (
	fromEmptyDir  = corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	fromSecret    = corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "s"}}
	fromConfigMap = corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "c"}}}
	fromProjected = corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token"}},
		{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{
			{Path: "name", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}},
			{Path: "cpu", ResourceFieldRef: &corev1.ResourceFieldSelector{ContainerName: "app", Resource: "limits.cpu"}},
		}}},
	}}}

	byHTTP = corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt32(8080)}}
	byTCP  = corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(8080)}}
	byExec = corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}
	byGRPC = corev1.ProbeHandler{GRPC: &corev1.GRPCAction{Port: 9090}}
)

// probe sets the handler, and keeps the timings of a probe that is there.
func probe(handler corev1.ProbeHandler) change {
	return app(func(c *corev1.Container) {
		if c.LivenessProbe == nil {
			c.LivenessProbe = &corev1.Probe{}
		}
		c.LivenessProbe.ProbeHandler = *handler.DeepCopy()
	})
}

var tuneProbe = app(func(c *corev1.Container) { c.LivenessProbe.PeriodSeconds = 33 })

func containerPort(name string, number int32) change {
	return app(func(c *corev1.Container) { c.Ports = []corev1.ContainerPort{{Name: name, ContainerPort: number}} })
}

func limit(name corev1.ResourceName, quantity string) change {
	return app(func(c *corev1.Container) {
		if c.Resources.Limits == nil {
			c.Resources.Limits = corev1.ResourceList{}
		}
		c.Resources.Limits[name] = resource.MustParse(quantity)
	})
}

func tolerations(keys ...string) change {
	return pod(func(p *corev1.PodSpec) {
		p.Tolerations = nil
		for _, key := range keys {
			p.Tolerations = append(p.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
		}
	})
}

func security(context *corev1.SecurityContext) change {
	return app(func(c *corev1.Container) { c.SecurityContext = context.DeepCopy() })
}

func serviceAccount(name string) change {
	return pod(func(p *corev1.PodSpec) { p.ServiceAccountName = name })
}

// strategy sets the update strategy of any workload to a bare type.
func strategy(name string) change {
	return func(obj client.Object) {
		switch o := obj.(type) {
		case *appsv1.Deployment:
			o.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.DeploymentStrategyType(name)}
		case *appsv1.DaemonSet:
			o.Spec.UpdateStrategy = appsv1.DaemonSetUpdateStrategy{Type: appsv1.DaemonSetUpdateStrategyType(name)}
		case *appsv1.StatefulSet:
			o.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.StatefulSetUpdateStrategyType(name)}
		}
	}
}

// otherSelector narrows a workload's selector, which is immutable.
func otherSelector(obj client.Object) {
	templateOf(obj).Labels["tier"] = "front"
	switch o := obj.(type) {
	case *appsv1.Deployment:
		o.Spec.Selector.MatchLabels["tier"] = "front"
	case *appsv1.DaemonSet:
		o.Spec.Selector.MatchLabels["tier"] = "front"
	case *appsv1.StatefulSet:
		o.Spec.Selector.MatchLabels["tier"] = "front"
	}
}

var claimTemplate = on(func(s *appsv1.StatefulSet) {
	s.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*volumeClaim()}
})

func serviceSpec(f func(*corev1.ServiceSpec)) change {
	return on(func(s *corev1.Service) { f(&s.Spec) })
}

func serviceType(t corev1.ServiceType) change {
	return serviceSpec(func(s *corev1.ServiceSpec) { s.Type = t })
}

func servicePort(number int32) change {
	return serviceSpec(func(s *corev1.ServiceSpec) { s.Ports[0].Port = number })
}

func families(list ...corev1.IPFamily) change {
	return serviceSpec(func(s *corev1.ServiceSpec) { s.IPFamilies = list })
}

var headless = serviceSpec(func(s *corev1.ServiceSpec) { s.ClusterIP = corev1.ClusterIPNone })

func data(key, value string) change {
	return func(obj client.Object) {
		switch o := obj.(type) {
		case *corev1.ConfigMap:
			o.Data[key] = value
		case *corev1.Secret:
			o.Data[key] = []byte(value)
		}
	}
}

func claimSpec(f func(*corev1.PersistentVolumeClaimSpec)) change {
	return on(func(s *appsv1.StatefulSet) { f(&s.Spec.VolumeClaimTemplates[0].Spec) })
}

func claimSize(size string) change {
	return claimSpec(func(s *corev1.PersistentVolumeClaimSpec) { s.Resources.Requests["storage"] = resource.MustParse(size) })
}

func whenDeleted(policy appsv1.PersistentVolumeClaimRetentionPolicyType) change {
	return on(func(s *appsv1.StatefulSet) {
		s.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: policy}
	})
}

var parallel = on(func(s *appsv1.StatefulSet) { s.Spec.PodManagementPolicy = appsv1.ParallelPodManagement })

func secretType(name corev1.SecretType) change { return on(func(s *corev1.Secret) { s.Type = name }) }

// spreadsBy has a part that the server writes into a Pod on create, from the Pod's own labels.
func spreadsBy(keys ...string) change {
	return pod(func(p *corev1.PodSpec) {
		p.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
				TopologyKey: "zone", LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"role": "db"}}, MatchLabelKeys: keys,
			}},
		}}
	})
}

var paused = on(func(d *appsv1.Deployment) { d.Spec.Paused = true })
