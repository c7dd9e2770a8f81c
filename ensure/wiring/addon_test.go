package wiring_test

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr/funcr"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

// addOnManifest is in the worst order. The controller mounts a Secret that the Job makes.
const addOnManifest = `
{apiVersion: $NS.example.com/v1, kind: Pool, metadata: {namespace: $NS, name: main}, spec: {size: 1}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: $NS}
webhooks:
- name: pools.example.com
  clientConfig: {url: "$URL", caBundle: "$CA"}
  rules: [{operations: ["*"], apiGroups: [$NS.example.com], apiVersions: [v1], resources: [pools]}]
  sideEffects: None
  admissionReviewVersions: [v1]
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: $NS, name: controller}
spec:
  selector: {matchLabels: {app: controller}}
  template:
    metadata: {labels: {app: controller}}
    spec:
      serviceAccountName: controller
      containers: [{name: main, image: "controller:1", volumeMounts: [{name: tls, mountPath: /tls}]}]
      volumes: [{name: tls, secret: {secretName: tls}}]
---
apiVersion: batch/v1
kind: Job
metadata: {namespace: $NS, name: certificate}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "certificate:1"}]}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: $NS}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $NS}
subjects: [{kind: ServiceAccount, namespace: $NS, name: controller}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $NS, name: settings}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: $NS, name: controller}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.$NS.example.com}
spec:
  group: $NS.example.com
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}
`

// An addOn is that manifest, with what its pods would do.
type addOn struct {
	*operator
	namespace string
	objs      []client.Object
	admitted  atomic.Int64

	owner  client.Object
	deny   func(*http.Request) bool
	writes []string // such as "PATCH pools"
	wrote  bool     // since the last restart
}

func newAddOn(t *testing.T) *addOn {
	a := &addOn{operator: newOperator(t)}
	a.namespace, a.owner = a.Namespace+"-addon", a.shop
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, _ admission.Request) admission.Response {
		if !a.controllerRuns(ctx) {
			return admission.Denied("the controller is not running")
		}
		a.admitted.Add(1)
		return admission.Allowed("")
	})})
	t.Cleanup(server.Close)
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	text := strings.NewReplacer("$NS", a.namespace, "$URL", server.URL, "$CA", authority).Replace(addOnManifest)
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		obj := &unstructured.Unstructured{}
		err := decoder.Decode(obj)
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		a.objs = append(a.objs, obj)
	}
	a.config.Finalizer, a.config.Children = "example.com/children", a.objs
	return a
}

func (a *addOn) the(kind string) client.Object {
	return a.objs[slices.IndexFunc(a.objs, func(obj client.Object) bool { return obj.GetObjectKind().GroupVersionKind().Kind == kind })]
}

func (a *addOn) drop(kinds ...string) {
	a.objs = slices.DeleteFunc(slices.Clone(a.objs), func(obj client.Object) bool {
		return slices.Contains(kinds, obj.GetObjectKind().GroupVersionKind().Kind)
	})
	a.config.Children = a.objs
}

func (a *addOn) controllerRuns(ctx context.Context) bool {
	controller := &appsv1.Deployment{}
	return a.admin.Get(ctx, client.ObjectKey{Namespace: a.namespace, Name: "controller"}, controller) == nil && readiness.Of(controller).Ready()
}

// actAsPods does the Job's work, and has the controller look after its finalizer on the Pool.
func (a *addOn) actAsPods() {
	ctx, job := a.t.Context(), &batchv1.Job{}
	if a.admin.Get(ctx, client.ObjectKey{Namespace: a.namespace, Name: "certificate"}, job) == nil && job.Status.Succeeded > 0 {
		must(a.t, client.IgnoreAlreadyExists(a.admin.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: "tls"}})))
	}
	pool := a.custom("Pool")
	pool.SetAPIVersion(a.namespace + ".example.com/v1")
	if !a.controllerRuns(ctx) || a.admin.Get(ctx, client.ObjectKey{Namespace: a.namespace, Name: "main"}, pool) != nil {
		return
	}
	if isGoing := pool.GetDeletionTimestamp() != nil; isGoing {
		a.patch(pool, `{"metadata": {"finalizers": null}}`)
	} else if len(pool.GetFinalizers()) == 0 {
		a.patch(pool, `{"metadata": {"finalizers": ["example.com/pool"]}}`)
	}
}

var errKilled = errors.New("the process has ended")

// restart makes a Kit that has seen nothing. If it dies, that is right after its first write. Reads leave nothing behind.
func (a *addOn) restart(dies bool) {
	a.wrote = false
	user := cluster.Intercept(a.user, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if dies && a.wrote {
			return nil, errKilled
		}
		if a.deny != nil && a.deny(r) {
			r = r.Clone(r.Context())
			r.Header.Set("Impersonate-User", "nobody")
		}
		reply, err := next.RoundTrip(r)
		if path := strings.Split(r.URL.Path, "/"); err == nil && reply.StatusCode < 300 && r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") {
			a.wrote, a.writes = true, append(a.writes, r.Method+" "+path[len(path)-2])
		}
		return reply, err
	})
	c, err := client.New(user, client.Options{Scheme: fixture.Scheme})
	must(a.t, err)
	a.config.For = a.owner
	a.kit, err = wiring.NewWithoutManager(c, a.config)
	must(a.t, err)
}

func (a *addOn) all(ctx context.Context, set *ensure.Set) error {
	return set.All(ctx, a.objs, ensure.Adopt())
}

// reconcile returns nil if nothing is left to do.
func (a *addOn) reconcile(fill func(context.Context, *ensure.Set) error, opts ...ensure.SetOption) error {
	owner := a.live(a.owner)
	if owner == nil {
		return nil
	}
	ctx := log.IntoContext(a.t.Context(), funcr.New(func(_, args string) { a.log.WriteString(args + "\n") }, funcr.Options{}))
	set := a.kit.For(owner, opts...)
	status, result, err := set.Finish(ctx, fill(ctx, set))
	if err == nil && result.RequeueAfter > 0 {
		return fmt.Errorf("not done: %v", status)
	}
	return errors.Join(err, status.Err())
}

// converge reconciles until nothing is left to do, each time in a new process that dies after a write.
func (a *addOn) converge(fill func(context.Context, *ensure.Set) error, opts ...ensure.SetOption) {
	a.t.Helper()
	cluster.Eventually(a.t, func() error {
		a.actAsPods()
		a.restart(true)
		err := a.reconcile(fill, opts...)
		if err == nil && a.wrote {
			return errKilled
		}
		return err
	})
}

// inOrder checks that each group of writes has been sent, and before any of the next group.
func (a *addOn) inOrder(verb string, groups ...string) {
	a.t.Helper()
	after := -1
	for _, group := range groups {
		last := after
		for resource := range strings.FieldsSeq(group) {
			at := slices.Index(a.writes, verb+" "+resource)
			if at <= after {
				a.t.Fatalf("%s %s is missing, or too early, in %q", verb, resource, a.writes)
			}
			last = max(last, at)
		}
		after = last
	}
}

func (a *addOn) awaitRemaining(want string) {
	a.t.Helper()
	cluster.Eventually(a.t, func() error {
		var got []string
		for _, obj := range a.objs {
			if a.live(obj) != nil {
				got = append(got, obj.GetObjectKind().GroupVersionKind().Kind)
			}
		}
		if strings.Join(got, " ") != want {
			return fmt.Errorf("%v remain, want %s", got, want)
		}
		return nil
	})
}

func (a *addOn) newOwner(name string, isClusterScoped bool) {
	a.owner = &corev1.Service{ObjectMeta: a.named(name), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
	if isClusterScoped {
		a.owner = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.Namespace + "-" + name}}
	}
	must(a.t, a.admin.Create(a.t.Context(), a.owner))
}

func TestAnAddOnsLifeWithARestartAfterEveryWrite(t *testing.T) {
	for name, test := range map[string]struct {
		isClusterScoped bool
		deletion        metav1.DeletionPropagation
		owners          string
	}{
		"a namespaced owner":                        {false, metav1.DeletePropagationBackground, "services"},
		"a cluster-scoped owner, in the foreground": {true, metav1.DeletePropagationForeground, "namespaces"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAddOn(t)
			a.newOwner("first", test.isClusterScoped)
			a.converge(a.all)
			equal(t, "the first write", "PATCH "+test.owners, a.writes[0])
			a.inOrder("PATCH", "customresourcedefinitions", "clusterroles serviceaccounts", "clusterrolebindings configmaps",
				"deployments jobs", "validatingwebhookconfigurations", "pools")

			settings := a.the("ConfigMap")
			a.drop("ConfigMap")
			a.converge(a.all)
			equal(t, "the dropped kind's object", nil, a.live(settings))
			equal(t, "the record has that kind", false, strings.Contains(fmt.Sprint(a.live(a.owner).GetAnnotations()), "ConfigMap"))

			a.actAsPods()
			a.writes = nil
			must(t, a.admin.Delete(t.Context(), a.owner, client.PropagationPolicy(test.deletion)))
			a.converge(a.all)
			a.inOrder("DELETE", "pools", "validatingwebhookconfigurations", "deployments jobs", "clusterroles clusterrolebindings serviceaccounts")
			a.awaitRemaining("CustomResourceDefinition Namespace")

			a.newOwner("second", test.isClusterScoped)
			a.converge(a.all)
			equal(t, "the Pool is back, and the webhook has been asked", true, a.live(a.the("Pool")) != nil && a.admitted.Load() > 0)
		})
	}
}

func TestAControllerOutlivesItsResourcesWithoutAll(t *testing.T) {
	a := newAddOn(t)
	a.newOwner("owner", true)
	oneByOne := func(ctx context.Context, set *ensure.Set) error {
		for _, obj := range slices.Backward(a.objs) {
			check := readiness.Of
			if obj == a.the("Pool") {
				check = readiness.Exists
			}
			if result, err := set.Object(ctx, obj, ensure.ReadyWhen(check)); err != nil || result.Object.GetName() == "controller" && !result.Status.Ready() {
				return errors.Join(err, result.Status.Err())
			}
		}
		return nil
	}
	a.converge(oneByOne)
	a.actAsPods()
	equal(t, "the controller's references", 1, len(a.live(a.the("Deployment")).GetOwnerReferences()))

	must(t, a.admin.Delete(t.Context(), a.owner))
	a.restart(false)
	for range 2 {
		mentions(t, a.reconcile(oneByOne), "example.com/pool")
	}
	equal(t, "the webhook is still there", true, a.live(a.the("ValidatingWebhookConfiguration")) != nil)
	a.converge(oneByOne)
	a.awaitRemaining("CustomResourceDefinition Namespace")
}

func TestPruningTakesAControllerAfterItsResources(t *testing.T) {
	a := newAddOn(t)
	a.converge(a.all)
	a.actAsPods()
	nothing := func(context.Context, *ensure.Set) error { return nil }
	a.restart(false)
	for range 2 {
		mentions(t, a.reconcile(nothing, ensure.AllowEmpty()), "not done")
	}
	equal(t, "the controller runs", true, a.controllerRuns(t.Context()))
	a.converge(nothing, ensure.AllowEmpty())
	a.awaitRemaining("CustomResourceDefinition Namespace")
}

func TestAKeptObjectOfAManifestOutlivesAClusterScopedOwner(t *testing.T) {
	a := newAddOn(t)
	a.newOwner("owner", true)
	a.converge(a.all)
	a.converge(func(ctx context.Context, set *ensure.Set) error {
		set.Keep(a.the("ConfigMap"))
		return a.all(ctx, set)
	})
	must(t, a.admin.Delete(t.Context(), a.owner))
	a.converge(a.all)
	a.awaitRemaining("ConfigMap CustomResourceDefinition Namespace")
}

func TestAnAddOnThroughAManager(t *testing.T) {
	a := newAddOn(t)
	a.config.Children = slices.Concat(a.objs, a.objs)
	a.config.EnsurerOptions = nil // no event tells that discovery has caught up
	a.start(func(ctx context.Context, children *ensure.Set, _ *fixture.Shop) error {
		return children.All(ctx, a.objs, ensure.IfInstalled())
	})
	a.until("the Shop is ready", func() bool {
		a.actAsPods()
		conditions := a.live(a.shop).(*fixture.Shop).Status.Conditions
		return len(conditions) > 0 && conditions[0].Type == "Ready" && conditions[0].Status == metav1.ConditionTrue
	})
	equal(t, "the Pool exists by then", true, a.live(a.the("Pool")) != nil)
	a.actAsPods()
	a.settles()

	a.patch(a.the("Pool"), `{"spec": {"size": 2}}`)
	a.until("the Pool is repaired", func() bool {
		return fmt.Sprint(a.live(a.the("Pool")).(*unstructured.Unstructured).Object["spec"]) == "map[size:1]"
	})

	must(t, a.admin.Delete(t.Context(), a.shop))
	a.until("the Shop has gone", func() bool { a.actAsPods(); return a.live(a.shop) == nil })
	a.awaitRemaining("CustomResourceDefinition Namespace")
}

func TestThePlanOfAFreshInstallListsEveryObject(t *testing.T) {
	a := newAddOn(t)
	a.restart(false)
	set := a.kit.For(a.shop, ensure.DryRun())
	_, _, err := set.Finish(t.Context(), set.All(t.Context(), a.objs))
	must(t, err)
	plan, err := set.Plan(t.Context())
	must(t, err)
	equal(t, "why it is incomplete", "", plan.IncompleteReason)
	equal(t, "entries", len(a.objs), len(plan.Entries))
	for _, entry := range plan.Entries {
		equal(t, entry.Kind.String(), ensure.Created, entry.Action)
	}
	equal(t, "writes", nil, a.writes)
}

func TestAnErrorStopsOnlyLaterStages(t *testing.T) {
	a := newAddOn(t)
	a.objs = append([]client.Object{nil, &corev1.ServiceAccount{}}, a.objs...)
	cluster.Eventually(t, func() error {
		a.restart(false)
		if err := a.reconcile(a.all); !strings.Contains(fmt.Sprint(err), "it has no name") {
			return fmt.Errorf("the reconcile ends in %w", err)
		}
		return nil
	})
	a.objs = a.objs[2:]
	a.awaitRemaining("ClusterRoleBinding ConfigMap ClusterRole ServiceAccount CustomResourceDefinition Namespace")
}

func TestTheRecordOfKinds(t *testing.T) {
	about := func(method, resource string) func(*http.Request) bool {
		return func(r *http.Request) bool { return r.Method == method && strings.Contains(r.URL.Path, "/"+resource) }
	}
	// quiet checks that a right is named once, and not tried again.
	quiet := func(a *addOn, resource string) {
		a.restart(false)
		must(a.t, a.reconcile(a.all))
		deny := a.deny
		a.deny = func(r *http.Request) bool {
			equal(a.t, "it tries again", false, deny(r))
			return false
		}
		must(a.t, a.reconcile(a.all))
		equal(a.t, "lines about the right", 1, strings.Count(a.logged(), `"resource"="`+resource+`"`))
	}
	dropping := func(method string) func(*addOn) {
		return func(a *addOn) {
			a.converge(a.all)
			settings := a.the("ConfigMap")
			a.drop("ConfigMap")
			a.deny = about(method, "configmaps")
			quiet(a, "ConfigMap")
			a.deny = nil
			a.converge(a.all)
			equal(a.t, "with the right, its object", nil, a.live(settings))
		}
	}
	for name, run := range map[string]func(*addOn){
		"is done without, if the owner cannot be patched": func(a *addOn) {
			a.deny = about(http.MethodPatch, "shops")
			quiet(a, "Shop.example.com")
		},
		"keeps a kind that cannot be listed":  dropping(http.MethodGet),
		"keeps a kind that cannot be deleted": dropping(http.MethodDelete),
		"gives a forger nothing": func(a *addOn) {
			a.converge(a.all)
			outliving, theirs := a.secret("ours"), &corev1.Secret{ObjectMeta: a.named("theirs")}
			ours, err := ensure.New(a.admin, a.config.Name).For(a.shop).Object(a.t.Context(), outliving, ensure.NoOwnerReference())
			must(a.t, err)
			theirs.Labels = ours.Object.GetLabels()
			must(a.t, a.admin.Create(a.t.Context(), theirs))
			record := "workloadkit/kinds-" + theirs.Labels[ensure.SetLabel]
			before := a.live(a.shop).GetAnnotations()[record]
			a.patch(a.shop, `{"metadata": {"annotations": {%q: "Secret,Binding,No.such/kind,,%s"}}}`, record, before)
			a.converge(a.all)
			equal(a.t, "the Secrets exist", true, a.live(outliving) != nil && a.live(theirs) != nil)
			equal(a.t, "the record", before, a.live(a.shop).GetAnnotations()[record])
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAddOn(t)
			a.config.Finalizer = ""
			a.objs = kinds{&corev1.ConfigMap{TypeMeta: metav1.TypeMeta{Kind: "ConfigMap"}, ObjectMeta: a.named("settings")}, &corev1.ServiceAccount{ObjectMeta: a.named("web")}}
			a.config.Children = a.objs
			run(a)
		})
	}
}

func TestANamespaceWhoseRightsHaveGoneHoldsUpNoDeletion(t *testing.T) {
	a := newAddOn(t)
	a.objs = kinds{a.secret("x"), &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: a.Namespace}}}
	a.config.Children, a.config.Namespaces = a.objs, []string{a.Namespace}
	a.converge(a.all)
	a.deny = func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/secrets") }

	must(t, a.admin.Delete(t.Context(), a.shop))
	a.restart(false)
	equal(t, "in a namespace that stays, it is an error", true, apierrors.IsForbidden(a.reconcile(a.all)))

	must(t, a.admin.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.Namespace}}))
	a.converge(a.all)
	equal(t, "the ClusterRole", nil, a.live(a.objs[1]))
}

func TestADeletionListsOnlyTheKindsThatNeedIt(t *testing.T) {
	for _, count := range []int{0, 40} {
		t.Run(fmt.Sprint(count, " namespaces"), func(t *testing.T) {
			o := newOperator(t)
			for i := range count {
				o.config.Namespaces = append(o.config.Namespaces, o.Namespace+strings.Repeat("x", i))
			}
			service := &corev1.Service{ObjectMeta: o.named("web"), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
			role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: o.Namespace}}
			objs := kinds{o.secret("x"), o.deployment("web:1"), service, role,
				&corev1.ConfigMap{ObjectMeta: o.named("web")}, &corev1.ServiceAccount{ObjectMeta: o.named("web")}, &rbacv1.Role{ObjectMeta: o.named("web")}}
			o.config.Children, o.config.Finalizer, o.config.NoInputs = objs, "example.com/children", true
			o.start(ensuring(objs...))
			o.await("Ready: ")
			o.settles()

			must(t, o.admin.Delete(t.Context(), o.shop))
			o.until("the Shop has gone", func() bool { return o.live(o.shop) == nil })
			sent := o.requests.Take()
			t.Log(len(sent), sent)
			lists := slices.DeleteFunc(sent, func(request string) bool {
				return !strings.HasSuffix(request, "s") || strings.HasSuffix(request, o.Namespace) || !strings.HasPrefix(request, "GET")
			})
			equal(t, "lists", []string{"GET /apis/rbac.authorization.k8s.io/v1/clusterroles"}, slices.Compact(lists))
			equal(t, "the ClusterRole", nil, o.live(role))
		})
	}
}
