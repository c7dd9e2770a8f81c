package ensure_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func (w *world) autoscale(obj client.Object, count int32) {
	w.t.Helper()
	scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: obj.GetName()}, Spec: autoscalingv1.ScaleSpec{Replicas: count}}
	must(w.t, w.admin.SubResource("scale").Update(w.ctx, w.here(obj), client.WithSubResourceBody(scale), client.FieldOwner("autoscaler")))
	w.sync(obj)
}

func TestUnsetReplicasKeepTheLiveCount(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for kind, obj := range map[string]client.Object{"Deployment": deployment(scaled(2)), "StatefulSet": statefulSet(scaled(2))} {
		for when, count := range map[string]int32{"before an autoscaler acts": 2, "after an autoscaler has acted": 3} {
			t.Run(kind+" "+when, func(t *testing.T) {
				w, obj := w.sub(t), with(obj, freshName())
				w.ensure(obj, ensure.Created)
				if count != 2 {
					w.autoscale(obj, count)
				}
				obj = with(obj, replicas(nil), image("web:2"))
				equal(t, "changes", []string{appPath + ".image"}, w.ensure(obj, ensure.Updated).Changes)
				w.equalsFreshCreate(with(obj, scaled(count)))
				w.autoscale(obj, 0)
				w.settled(obj)
			})
		}
	}
}

// rollBackTo sends what kubectl does: the old template, and for a Deployment the old annotations.
func (w *world) rollBackTo(old client.Object) {
	w.t.Helper()
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	operations := []operation{{"replace", "/spec/template", templateOf(old)}}
	if _, isDeployment := old.(*appsv1.Deployment); isDeployment {
		operations = append(operations, operation{"replace", "/metadata/annotations", old.GetAnnotations()})
	}
	patch, err := json.Marshal(operations)
	must(w.t, err)
	must(w.t, w.admin.Patch(w.ctx, w.here(old), client.RawPatch(types.JSONPatchType, patch), client.FieldOwner("kubectl")))
	w.sync(old)
}

func TestRolloutUndoIsRepaired(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for kind, obj := range map[string]client.Object{"Deployment": deployment(), "DaemonSet": daemonSet(), "StatefulSet": statefulSet()} {
		t.Run(kind, func(t *testing.T) {
			w := w.sub(t)
			old := w.ensure(with(obj, env("DROPPED", "1")), ensure.Created).Object
			w.ensure(obj, ensure.Updated)
			w.rollBackTo(old)

			w.restart()
			equal(t, "changes", []string{appPath + ".env[name=DROPPED]"}, w.ensure(obj, ensure.Repaired).Changes)
			equal(t, "who changed it", []string{"kubectl"}, w.changes[len(w.changes)-1].ChangedBy)
			w.equalsFreshCreate(obj)
			w.settled(obj)
		})
	}
}

// That changes neither the generation nor who owns which field.
func TestLabelWrittenByAnOverlappingProcessIsRepaired(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(statefulSet(label("release", "new")), ensure.Created)
	_, err := ensure.New(w.admin, manager).For(w.owner).Object(w.ctx, w.here(statefulSet(label("release", "old"))))
	must(t, err)
	w.sync(statefulSet())
	w.ensure(statefulSet(label("release", "new")), ensure.Repaired)
	w.equalsFreshCreate(statefulSet(label("release", "new")))
}

func TestReplaceIsRepaired(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	obj := deployment(env("A", "1"), probe(byHTTP), label("team", "a"))
	w.ensure(obj, ensure.Created)
	must(t, w.admin.Update(w.ctx, w.here(deployment(image("web:old"), probe(byExec))), client.FieldOwner("kubectl-replace")))
	w.sync(obj)
	w.restart()
	repaired := w.ensure(obj, ensure.Repaired)
	w.equalsFreshCreate(obj)
	if !metav1.IsControlledBy(repaired.Object, w.owner) {
		t.Error("the owner reference was not restored")
	}
}

func TestMigrationFromCreateOrUpdate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	desired := deployment(scaled(1), env("A", "1", "B", "2"), probe(byHTTP), volume(fromProjected), serviceAccount("default"))
	old := w.here(&appsv1.Deployment{ObjectMeta: web}).(*appsv1.Deployment)
	_, err := controllerutil.CreateOrUpdate(w.ctx, client.WithFieldOwner(w.admin, manager), old, func() error {
		old.Spec = *desired.Spec.DeepCopy()
		return controllerutil.SetControllerReference(w.owner, old, testScheme)
	})
	must(t, err)
	address := w.createAs(manager, service(serviceType("NodePort")), w.owner).(*corev1.Service).Spec
	w.awaitReady(desired)

	w.ensure(with(desired, replicas(nil)), ensure.Updated)
	equal(t, "Service", address, w.ensure(service(serviceType("NodePort")), ensure.Updated).Object.(*corev1.Service).Spec)
	w.awaitReady(desired)
	var sets appsv1.ReplicaSetList
	must(t, w.admin.List(w.ctx, &sets, client.InNamespace(w.Namespace)))
	equal(t, "ReplicaSets", 1, len(sets.Items))

	w.ensure(with(desired, env("A", "1")), ensure.Updated)
	w.equalsFreshCreate(with(desired, env("A", "1")))
}

func (w *world) awaitTheNextSecond() {
	start := time.Now().Unix()
	cluster.Eventually(w.t, func() error {
		if time.Now().Unix() == start {
			return errors.New("managedFields count whole seconds")
		}
		return nil
	})
}

func TestAdoptionLeavesOldHistoryAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	t.Run("a rollback", func(t *testing.T) {
		w := w.sub(t)
		w.createAs("old-operator", daemonSet(), w.owner)
		w.edit("kubectl", daemonSet(), addEnv("RESTORED", "1"))
		w.awaitTheNextSecond()
		w.ensure(daemonSet(), ensure.Updated)
		w.settled(daemonSet())
		w.equalsFreshCreate(daemonSet(addEnv("RESTORED", "1")))
	})
	t.Run("a pull policy that went stale", func(t *testing.T) {
		w := w.sub(t)
		for _, name := range []string{"web:latest", "web:1"} {
			configuration := client.ApplyConfigurationFromUnstructured(asUnstructured(t, w.here(deployment(image(name)))))
			must(t, w.admin.Apply(w.ctx, configuration, client.FieldOwner("old-applier")))
		}
		w.sync(deployment())
		equal(t, "Restarts", false, w.ensure(deployment(), ensure.Updated, ensure.Adopt()).Restarts)
	})
}

func TestImageOfAPodChanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	obj := &corev1.Pod{ObjectMeta: web, Spec: template().Spec}
	w.ensure(obj, ensure.Created)
	obj.Spec.Containers[0].Image = "web:latest"
	equal(t, "changes", []string{"spec.containers[name=app].image"}, w.ensure(obj, ensure.Updated).Changes)
}

func TestRepeatedHostAliases(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	aliases := func(hostnames ...[]string) change {
		return pod(func(p *corev1.PodSpec) {
			for _, names := range hostnames {
				p.HostAliases = append(p.HostAliases, corev1.HostAlias{IP: "192.0.2.1", Hostnames: names})
			}
		})
	}
	w.ensure(deployment(aliases([]string{"a"}, []string{"b"})), ensure.Created)
	w.equalsFreshCreate(deployment(aliases([]string{"a", "b"})))
}

func TestTakeOverFromAnOlderOperator(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	takeOver := ensure.TakeOverFrom("old-operator")
	for name, tc := range map[string]struct{ old, desired, want client.Object }{
		"what is not desired goes": {deployment(env("A", "1"), container("old"), label("old", "1")), deployment(), deployment()},
		"replicas stay":            {statefulSet(scaled(2), claimTemplate), statefulSet(replicas(nil), claimTemplate), statefulSet(scaled(2), claimTemplate)},
		"a claim stays valid":      {volumeClaim(), volumeClaim(), volumeClaim()},
		"a Service stays valid":    {service(serviceType("LoadBalancer")), service(serviceType("LoadBalancer")), service(serviceType("LoadBalancer"))},
	} {
		t.Run(name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			w.createAs("old-operator", with(tc.old, rename, finalizers("example.com/old")), nil)
			result := w.ensure(with(tc.desired, rename), ensure.Updated, ensure.Adopt(), takeOver)
			w.equalsFreshCreate(with(tc.want, rename))
			equal(t, "finalizer", "example.com/old", result.Object.GetFinalizers()[0])
			equal(t, "Restarts", name == "what is not desired goes", result.Restarts)
			w.settled(with(tc.desired, rename), takeOver)
		})
	}
}

func TestTakeOverThatIsOvertakenIsNoRepair(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for name, owner := range map[string]*corev1.ConfigMap{"of nobody's object": nil, "of the owner's object": w.owner} {
		t.Run(name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			w.createAs("old-operator", configMap(rename, data("old", "1")), owner)
			// Someone writes between our two writes.
			w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				response, err := next.RoundTrip(r)
				if isJSONPatch(r) {
					w.edit(editor, configMap(rename), label("seen", "yes"))
				}
				return response, err
			}
			w.ensure(configMap(rename), ensure.Updated, ensure.Adopt(), ensure.TakeOverFrom("old-operator"))
			w.equalsFreshCreate(configMap(rename, label("seen", "yes")))
		})
	}
}

func TestFieldThatAnotherApplierWantsTooStays(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(configMap(data("both", "1"), data("ours", "2")), ensure.Created)
	theirs := `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"web"},"data":{"both":"1"}}`
	must(t, w.admin.Patch(w.ctx, w.here(configMap()), client.RawPatch(types.ApplyPatchType, []byte(theirs)), client.FieldOwner("gitops")))
	w.sync(configMap())
	w.ensure(configMap(), ensure.Updated)
	w.equalsFreshCreate(configMap(data("both", "1")))
	w.settled(configMap())
}

func TestObjectWithoutManagedFields(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createAs("old-operator", deployment(probe(byHTTP), containerPort("http", 80)), w.owner)
	w.edit(editor, deployment(), func(o client.Object) { o.SetManagedFields([]metav1.ManagedFieldsEntry{{}}) })
	obj := deployment(probe(byTCP), containerPort("http", 81), strategy("Recreate"))
	w.ensure(obj, ensure.Updated)
	w.equalsFreshCreate(obj)
	w.settled(obj)
}

// A reader that strips them too must not lead to a patch that erases everyone's entries.
func TestStrippedCopyNeverOverwritesManagedFields(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(cronJob(probe(byHTTP)), ensure.Created)
	w.edit(editor, cronJob(), all(probe(byTCP), label("theirs", "1")))
	w.ensurer = ensure.New(stripping{w.reader}, manager, ensure.WithAPIReader(stripping{w.reader}))
	w.ensure(cronJob(probe(byHTTP)), ensure.Repaired)
	w.equalsFreshCreate(cronJob(probe(byHTTP), label("theirs", "1")))
	var managers []string
	for _, entry := range w.live(cronJob()).GetManagedFields() {
		managers = append(managers, entry.Manager)
	}
	equal(t, "managers", []string{editor, manager}, slices.Sorted(slices.Values(managers)))
}

// stripping is a client whose every read lacks managedFields.
type stripping struct{ client.Client }

func (s stripping) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	defer obj.SetManagedFields(nil)
	return s.Client.Get(ctx, key, obj, opts...)
}

func TestServiceKeepsWhatWasAllocated(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	nodePort, dual := serviceType("NodePort"), serviceSpec(func(s *corev1.ServiceSpec) {
		policy := corev1.IPFamilyPolicyPreferDualStack
		s.IPFamilyPolicy, s.IPFamilies = &policy, []corev1.IPFamily{"IPv6", "IPv4"}
	})
	addPort := serviceSpec(func(s *corev1.ServiceSpec) { s.Ports = append(s.Ports, corev1.ServicePort{Name: "extra", Port: 1}) })
	for name, tc := range map[string]struct{ from, to *corev1.Service }{
		"the type changes":         {service(nodePort), service(serviceType("LoadBalancer"))},
		"a port is renumbered":     {service(nodePort), service(nodePort, servicePort(81))},
		"a port is added":          {service(nodePort), service(nodePort, addPort)},
		"the family is left unset": {service(families("IPv6")), service()},
		"two families are unset":   {service(dual), service()},
		"a headless one's is":      {service(headless, families("IPv6")), service(headless)},
	} {
		t.Run(name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			w.needsFamiliesOf(tc.from)
			before := w.ensure(with(tc.from, rename), ensure.Created).Object.(*corev1.Service).Spec
			after := w.ensure(with(tc.to, rename), ensure.Updated).Object.(*corev1.Service).Spec
			equal(t, "addresses", before.ClusterIPs, after.ClusterIPs)
			equal(t, "families", before.IPFamilies, after.IPFamilies)
			equal(t, "node port", before.Ports[0].NodePort, after.Ports[0].NodePort)
			w.settled(with(tc.to, rename))
		})
	}
}

func TestRepeatedEnvNames(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(deployment(env("A", "1", "B", "$(A)", "A", "2")), ensure.Created)
	w.equalsFreshCreate(deployment(env("B", "1", "A", "2")))
	w.settled(deployment(env("A", "1", "B", "$(A)", "A", "2")))

	w.createAs("old-operator", deployment(named("old"), env("A", "1", "A", "2")), w.owner)
	w.ensure(deployment(named("old"), env("A", "1", "A", "2"), image("web:2")), ensure.Updated)
	w.equalsFreshCreate(deployment(named("old"), env("A", "2"), image("web:2")))
	w.settled(deployment(named("old"), env("A", "1", "A", "2"), image("web:2")))
}

func TestDesiredObjectIsACopyOfTheLiveOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, obj := range []client.Object{deployment(), statefulSet(claimTemplate), service(serviceType("NodePort")), job()} {
		w.ensure(obj, ensure.Created)
		cluster.Eventually(t, func() error {
			if d, ok := w.live(obj).(*appsv1.Deployment); ok && d.Status.ObservedGeneration == 0 {
				return errors.New("it has no revision annotation yet")
			}
			return nil
		})
		live := with(w.live(obj), label("new", "1"))
		result := w.ensure(live, ensure.Updated)
		equal(t, "changes", []string{"metadata.labels.new"}, result.Changes)
		w.settled(w.live(obj))
	}
}
