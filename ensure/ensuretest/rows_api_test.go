package ensuretest_test

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var apiRows = []row{
	{name: "A new object has a UID and a creation time", server: "yes", plain: "no", ask: func(w world) string {
		c := create(w, configMap(w.ns, "c"))
		return yes(c.UID != "" && !c.CreationTimestamp.IsZero())
	}},
	{name: "Generation after a create, a new label, a new spec", server: "1 1 2", plain: "0 0 0", ask: func(w world) string {
		d := create(w, deployment(w.ns))
		first := d.Generation
		must(w, w.merge(d, `{"metadata":{"labels":{"a":"b"}}}`))
		second := d.Generation
		must(w, w.merge(d, `{"spec":{"replicas":0}}`))
		return fmt.Sprint(first, second, d.Generation)
	}},
	{name: "Generation of a ConfigMap and a Service", server: "0 0", ask: func(w world) string {
		return fmt.Sprint(create(w, configMap(w.ns, "c")).Generation, create(w, service(w.ns)).Generation)
	}},
	{name: "Generation of a custom resource after a new status, a new spec", server: "1 2", plain: "0 0", ask: func(w world) string {
		w.installWidgets()
		u := create(w, widget(w.ns))
		u.Object["status"] = map[string]any{"phase": "Up"}
		must(w, client.IgnoreNotFound(w.c.Status().Update(w.Context(), u)))
		first := u.GetGeneration()
		must(w, w.merge(u, `{"spec":{"size":2}}`))
		return fmt.Sprint(first, u.GetGeneration())
	}},
	{name: "Status of a custom resource, set by a create or a patch", server: "dropped", plain: "kept", ask: func(w world) string {
		w.installWidgets()
		u := widget(w.ns)
		u.Object["status"] = map[string]any{"phase": "Up"}
		must(w, w.merge(create(w, u), `{"status":{"more":1}}`))
		return map[bool]string{true: "dropped", false: "kept"}[u.Object["status"] == nil]
	}},
	{name: "A status update changes only the status", server: "yes", ask: func(w world) string {
		s := create(w, service(w.ns))
		s.Spec.Ports[0].Port = 81
		s.Status.Conditions = []metav1.Condition{{Type: "A", Status: "True", Reason: "B", LastTransitionTime: metav1.Now()}}
		must(w, w.c.Status().Update(w.Context(), s))
		must(w, w.get(s))
		return yes(s.Spec.Ports[0].Port == 80 && len(s.Status.Conditions) == 1)
	}},
	{name: "An update that changes nothing keeps the resourceVersion", server: "yes", plain: "no", ask: func(w world) string {
		c := create(w, configMap(w.ns, "c"))
		version := c.ResourceVersion
		must(w, w.c.Update(w.Context(), c))
		return yes(c.ResourceVersion == version)
	}},
	{name: "An update from a stale copy", server: "Conflict", ask: func(w world) string {
		c := create(w, configMap(w.ns, "c"))
		must(w, w.merge(c.DeepCopy(), `{"data":{"a":"2"}}`))
		return verdict(w.c.Update(w.Context(), c))
	}},
	{name: "A patch pinned to another UID", server: "Invalid", plain: "accepted", ask: func(w world) string {
		return verdict(w.merge(create(w, configMap(w.ns, "c")), `{"metadata":{"uid":"other"}}`))
	}},
	{name: "JSON and strategic patches, and a failed test", server: "2 3 true", ask: func(w world) string {
		c := create(w, configMap(w.ns, "c"))
		send := func(patchType types.PatchType, patch string) error {
			return w.c.Patch(w.Context(), c, client.RawPatch(patchType, []byte(patch)))
		}
		must(w, send(types.JSONPatchType, `[{"op":"replace","path":"/data/a","value":"2"}]`))
		must(w, send(types.StrategicMergePatchType, `{"data":{"b":"3"}}`))
		return fmt.Sprint(c.Data["a"], " ", c.Data["b"], " ", send(types.JSONPatchType, `[{"op":"test","path":"/data/a","value":"1"}]`) != nil)
	}},
	{name: "A dry run returns the result and stores nothing", server: "yes", plain: "no", ask: func(w world) string {
		c := create(w, configMap(w.ns, "c"))
		must(w, w.merge(c, `{"data":{"a":"2"}}`, client.DryRunAll))
		result := c.Data["a"]
		must(w, w.c.Delete(w.Context(), c, client.DryRunAll))
		must(w, w.get(c))
		return yes(result == "2" && c.Data["a"] == "1")
	}},
	{name: "A dry-run create under a name that is taken", server: "AlreadyExists", plain: "accepted", ask: func(w world) string {
		create(w, configMap(w.ns, "c"))
		return verdict(w.c.Create(w.Context(), configMap(w.ns, "c"), client.DryRunAll))
	}},
	{name: "An apply with a wrong resourceVersion, to no object and then to one", server: "accepted Conflict", ask: func(w world) string {
		first := w.apply("us", `resourceVersion: "987654321"`, "data: {a: b}")
		second := w.apply("us", `resourceVersion: "876543210"`, "data: {a: c}")
		return verdict(first) + " " + verdict(second)
	}},
	{name: "An apply with a UID, to no object", server: "Conflict", ask: func(w world) string {
		err := w.apply("us", "uid: gone", "data: {a: b}")
		return verdict(err)
	}},
	{name: "An apply to another manager's field, without and with force", server: "Conflict accepted", ask: func(w world) string {
		err := w.apply("them", "", "data: {a: b}")
		must(w, err)
		gentle := w.apply("us", "", "data: {a: c}")
		forced := w.apply("us", "", "data: {a: c}", client.ForceOwnership)
		return verdict(gentle) + " " + verdict(forced)
	}},
	{name: "An applier owns just the fields that it sent", server: "yes", plain: "no", ask: func(w world) string {
		app := map[string]string{"app": "web"}
		d := appsv1ac.Deployment("web", w.ns).WithSpec(appsv1ac.DeploymentSpec().WithSelector(metav1ac.LabelSelector().WithMatchLabels(app)).
			WithTemplate(corev1ac.PodTemplateSpec().WithLabels(app).WithSpec(corev1ac.PodSpec().WithContainers(corev1ac.Container().WithName("app").WithImage("web:1")))))
		must(w, w.c.Apply(w.Context(), d, client.FieldOwner("us")))
		live := deployment(w.ns)
		must(w, w.get(live))
		return yes(slices.ContainsFunc(live.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
			fields, err := entry.FieldsV1.MarshalJSON()
			return err == nil && entry.Manager == "us" && string(fields) == `{"f:spec":{"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},`+
				`"f:spec":{"f:containers":{"k:{\"name\":\"app\"}":{".":{},"f:image":{},"f:name":{}}}}}}}`
		}))
	}},
	{name: "Replicas, and their owner, after an update of the scale", server: "3 hpa/scale", plain: "3", ask: func(w world) string {
		d := create(w, deployment(w.ns))
		scale := &autoscalingv1.Scale{ObjectMeta: named(w.ns, "web"), Spec: autoscalingv1.ScaleSpec{Replicas: 3}}
		must(w, w.c.SubResource("scale").Update(w.Context(), d, client.WithSubResourceBody(scale), client.FieldOwner("hpa")))
		must(w, w.get(d))
		answer := fmt.Sprint(*d.Spec.Replicas)
		for _, entry := range d.ManagedFields {
			if entry.Manager == "hpa" {
				answer += " hpa/" + entry.Subresource
			}
		}
		return answer
	}},
	{name: "Replicas of a Deployment that sets none", server: "1", plain: "unset", ask: func(w world) string {
		if replicas := create(w, deployment(w.ns)).Spec.Replicas; replicas != nil {
			return fmt.Sprint(*replicas)
		}
		return "unset"
	}},
	{name: "A Secret's stringData moves to its data", server: "yes", plain: "no", ask: func(w world) string {
		s := create(w, &corev1.Secret{ObjectMeta: named(w.ns, "s"), StringData: map[string]string{"a": "b"}})
		must(w, w.get(s))
		return yes(string(s.Data["a"]) == "b")
	}},
	{name: "Cluster IPs of a plain, an IPv6, a dual-stack and a headless Service", server: "4 6 4+6 None", plain: "unset unset unset unset", ask: func(w world) string {
		w.needsIPv6()
		var answers []string
		for i, spec := range []corev1.ServiceSpec{
			{},
			{IPFamilies: []corev1.IPFamily{corev1.IPv6Protocol}},
			{IPFamilyPolicy: ptr.To(corev1.IPFamilyPolicyPreferDualStack)},
			{ClusterIP: corev1.ClusterIPNone},
		} {
			spec.Ports = service("").Spec.Ports
			ips := create(w, &corev1.Service{ObjectMeta: named(w.ns, fmt.Sprint("s", i)), Spec: spec}).Spec.ClusterIPs
			for j, ip := range ips {
				if address, err := netip.ParseAddr(ip); err == nil {
					ips[j] = map[bool]string{true: "4", false: "6"}[address.Is4()]
				}
			}
			answers = append(answers, cmp.Or(strings.Join(ips, "+"), "unset"))
		}
		return strings.Join(answers, " ")
	}},
	{name: "A Service keeps its IP and node port through an update that omits them", server: "yes", plain: "no", ask: func(w world) string {
		first, second := service(w.ns), service(w.ns)
		first.Spec.Type, second.Spec.Type = corev1.ServiceTypeNodePort, corev1.ServiceTypeNodePort
		second.ResourceVersion = create(w, first).ResourceVersion
		must(w, w.c.Update(w.Context(), second))
		port := first.Spec.Ports[0].NodePort
		return yes(port != 0 && second.Spec.Ports[0].NodePort == port && second.Spec.ClusterIP == first.Spec.ClusterIP)
	}},
	{name: "A new selector, cluster IP, roleRef, or data of an immutable ConfigMap", server: "Invalid", plain: "accepted", ask: func(w world) string {
		frozen := configMap(w.ns, "c")
		frozen.Immutable = ptr.To(true)
		binding := &rbacv1.RoleBinding{ObjectMeta: named(w.ns, "b"), RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: "a"}}
		return strings.Join(slices.Compact([]string{
			verdict(w.merge(create(w, deployment(w.ns)), `{"spec":{"selector":{"matchLabels":{"a":"b"}},"template":{"metadata":{"labels":{"a":"b"}}}}}`)),
			verdict(w.merge(create(w, service(w.ns)), `{"spec":{"clusterIP":"10.96.0.77"}}`)),
			verdict(w.merge(create(w, binding), `{"roleRef":{"name":"b"}}`)),
			verdict(w.merge(create(w, frozen), `{"data":{"a":"2"}}`)),
		}), " ")
	}},
	{name: "A bad name, a bad label, or a selector that misses the pods", server: "Invalid", plain: "accepted", ask: func(w world) string {
		labelled, astray := configMap(w.ns, "c"), deployment(w.ns)
		labelled.Labels, astray.Spec.Template.Labels = map[string]string{"image": "web:1"}, map[string]string{"app": "other"}
		var verdicts []string
		for _, obj := range []client.Object{configMap(w.ns, "Not_Valid"), labelled, astray} {
			verdicts = append(verdicts, verdict(w.c.Create(w.Context(), obj)))
		}
		return strings.Join(slices.Compact(verdicts), " ")
	}},
	{name: "The REST mapper knows which kinds have namespaces", server: "yes", plain: "no", ask: func(w world) string {
		for obj, want := range map[client.Object]bool{&appsv1.Deployment{}: true, &corev1.Namespace{}: false, &networkingv1.IngressClass{}: false} {
			if got, err := w.c.IsObjectNamespaced(obj); err != nil || got != want {
				return "no"
			}
		}
		return "yes"
	}},
	{name: "A list by label, of metadata alone", server: "a c", ask: func(w world) string {
		for _, name := range []string{"c", "b", "a"} {
			must(w, w.merge(create(w, configMap(w.ns, name)), `{"metadata":{"labels":{"name":"`+name+`"}}}`))
		}
		selector, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{
			MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "name", Operator: "In", Values: []string{"a", "c"}}},
		})
		must(w, err)
		list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}}
		must(w, w.c.List(w.Context(), list, client.InNamespace(w.ns), client.MatchingLabelsSelector{Selector: selector}))
		var names []string
		for _, item := range list.Items {
			names = append(names, item.Name)
		}
		return strings.Join(names, " ")
	}},
	{name: "A list by metadata.name", server: "accepted", plain: "error", ask: func(w world) string {
		return verdict(w.c.List(w.Context(), &corev1.ConfigMapList{}, client.InNamespace(w.ns), client.MatchingFields{"metadata.name": "c"}))
	}},
	{name: "A watch by name, of a create, an update and a delete", server: "ADDED MODIFIED DELETED", plain: "ADDED ADDED MODIFIED", ask: func(w world) string {
		watcher, err := w.c.Watch(w.Context(), &corev1.ConfigMapList{}, client.InNamespace(w.ns), client.MatchingFields{"metadata.name": "c"},
			&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: create(w, configMap(w.ns, "earlier")).ResourceVersion}})
		must(w, err)
		defer watcher.Stop()
		create(w, configMap(w.ns, "other"))
		c := create(w, configMap(w.ns, "c"))
		must(w, w.merge(c, `{"data":{"a":"2"}}`))
		must(w, w.c.Delete(w.Context(), c))
		events := watcher.ResultChan()
		return fmt.Sprintf("%s %s %s", (<-events).Type, (<-events).Type, (<-events).Type)
	}},
}

// limitRows are where ensuretest differs from a cluster.
var limitRows = []row{
	{name: "Pull policy of a container that sets none", server: "IfNotPresent", plain: "unset", kit: "unset", ask: func(w world) string {
		return string(cmp.Or(create(w, deployment(w.ns)).Spec.Template.Spec.Containers[0].ImagePullPolicy, "unset"))
	}},
	{name: "A container without an image", server: "Invalid", plain: "accepted", kit: "accepted", ask: func(w world) string {
		d := deployment(w.ns)
		d.Spec.Template.Spec.Containers[0].Image = ""
		return verdict(w.c.Create(w.Context(), d))
	}},
	{name: "An object in a namespace that does not exist", server: "NotFound", plain: "accepted", kit: "accepted", ask: func(w world) string {
		return verdict(w.c.Create(w.Context(), configMap("nowhere", "c")))
	}},
	{name: "A custom kind that is not installed", server: "no such kind", plain: "accepted", kit: "accepted", ask: func(w world) string {
		u := widget(w.ns)
		u.SetAPIVersion("absent.example.com/v1")
		return verdict(w.c.Create(w.Context(), u))
	}},
	{name: "A Deployment gets pods", server: "yes", plain: "no", kit: "no", ask: func(w world) string {
		create(w, deployment(w.ns))
		return w.soon("yes", func() string {
			var list corev1.PodList
			must(w, w.c.List(w.Context(), &list, client.InNamespace(w.ns)))
			return yes(len(list.Items) > 0)
		})
	}},
	{name: "An object whose owner never existed", server: "gone", plain: "there", kit: "there", ask: func(w world) string {
		never := configMap(w.ns, "never")
		never.UID = "never"
		c := create(w, ownedBy(configMap(w.ns, "c"), never))
		return w.soon("gone", func() string { return w.state(c) })
	}},
}
