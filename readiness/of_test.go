package readiness_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/randfill"

	"github.com/workloadkit/workloadkit/readiness"
)

func pending(message string) readiness.Status { return waiting(readiness.ReasonPending, message) }
func unmet(message string) readiness.Status   { return waiting(readiness.ReasonConditionNotMet, message) }

func TestOfOtherBuiltInKinds(t *testing.T) {
	for kind, rows := range map[string][]judged{
		"v1 Service": {
			{"with a cluster IP", `spec: {clusterIP: 10.0.0.7}`, ready("has the address 10.0.0.7")},
			{"from a fake client", ``, ready("exists")},
			{"headless", `spec: {clusterIP: None}`, ready("is headless")},
			{"ExternalName", `spec: {type: ExternalName, externalName: db.example}`, ready("has the address db.example")},
			{"LoadBalancer without ingress", `spec: {type: LoadBalancer, clusterIP: 10.0.0.7}`, pending("its load balancer has no address yet")},
			{"LoadBalancer with ingress", `spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{hostname: lb.example}]}}`, ready("has the address lb.example")},
		},
		"networking.k8s.io/v1 Ingress": {
			{"without an address", ``, pending("its ingress controller has published no address yet")},
			{"with an address", `status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}`, ready("has the address 192.0.2.1")},
		},
		"v1 PersistentVolumeClaim": {
			{"pending", `status: {phase: Pending}`, pending("is not bound to a volume yet")},
			{"bound", `status: {phase: Bound}`, ready("is bound")},
			{"lost", `status: {phase: Lost}`, failed(readiness.ReasonStalled, "has lost its volume")},
		},
		"v1 PersistentVolume": {
			{"new", ``, pending("is not available yet")},
			{"available", `status: {phase: Available}`, ready("is usable")},
			{"released", `status: {phase: Released}`, pending("was released by its claim and has not been reclaimed")},
			{"failed", `status: {phase: Failed, message: busy}`, failed(readiness.ReasonStalled, "could not be reclaimed: busy")},
		},
		"apiextensions.k8s.io/v1 CustomResourceDefinition": {
			{"new", ``, unmet("has no Established condition yet")},
			{"established", `status: {conditions: [{type: Established, status: "True"}]}`, ready("condition Established is True")},
			{"with a name in use", `status: {conditions: [{type: NamesAccepted, status: "False", reason: KindConflict}, {type: Established, status: "True"}]}`, failed(readiness.ReasonStalled, "condition NamesAccepted is False: KindConflict")},
		},
		"policy/v1 PodDisruptionBudget": {
			{"new", ``, notObserved},
			{"observed, allowing no disruption", `status: {observedGeneration: 2, desiredHealthy: 2, currentHealthy: 1}`, ready("is in force")},
			{"that cannot be computed", `status: {conditions: [{type: DisruptionAllowed, status: "False", reason: SyncFailed, message: no controllers}]}`, unmet("cannot be computed: no controllers")},
		},
		"v1 Namespace": {
			{"active", `status: {phase: Active}`, ready("is active")},
			{"terminating", `status: {phase: Terminating}`, waiting(readiness.ReasonTerminating, "is being deleted")},
		},
		"apiregistration.k8s.io/v1 APIService": {
			{"available", `status: {conditions: [{type: Available, status: "True"}]}`, ready("condition Available is True")},
			{"without endpoints", `status: {conditions: [{type: Available, status: "False", reason: MissingEndpoints}]}`, unmet("condition Available is False: MissingEndpoints")},
		},
		"v1 Node":                           {{"lost", `status: {conditions: [{type: Ready, status: Unknown}]}`, unmet("condition Ready is Unknown")}},
		"v1 ConfigMap":                      {{"as it is", ``, ready("exists")}},
		"v1 Secret":                         {{"as it is", ``, ready("exists")}},
		"batch/v1 CronJob":                  {{"as it is", ``, ready("exists")}},
		"rbac.authorization.k8s.io/v1 Role": {{"as it is", ``, ready("exists")}},
	} {
		checkAll(t, readiness.Of, kind, rows)
	}
}

func TestOfCustomResource(t *testing.T) {
	const isReady = `{type: Ready, status: "True"}`
	// Neither a group under k8s.io nor the name of a built-in kind makes it built in.
	for _, kind := range []string{"example.com/v1 Database", "widgets.k8s.io/v1 Gateway", "serving.example.com/v1 Service"} {
		checkAll(t, readiness.Of, kind, []judged{
			{"with no status", ``, nothingToGoBy},
			{"that was only observed", `status: {observedGeneration: 2, phase: Creating}`, nothingToGoBy},
			{"ready", `status: {observedGeneration: 2, conditions: [` + isReady + `]}`, ready("condition Ready is True")},
			{"ready, reporting no generation", `status: {conditions: [` + isReady + `]}`, ready("condition Ready is True")},
			{"ready by an older status", `status: {observedGeneration: 1, conditions: [` + isReady + `]}`, notObserved},
			{"ready by an older status, as a string", `status: {observedGeneration: "1", conditions: [` + isReady + `]}`, notObserved},
			{"ready by an older condition", `status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`, notObserved},
			{"not ready", `status: {conditions: [{type: Ready, status: "False", reason: Restoring, message: from backup}]}`, unmet("condition Ready is False: Restoring: from backup")},
			{"reconciling", `status: {conditions: [` + isReady + `, {type: Reconciling, status: "True"}]}`, unmet("condition Reconciling is True")},
			{"done reconciling", `status: {conditions: [{type: Reconciling, status: "False"}]}`, ready("is reconciled")},
			{"done reconciling an older generation", `status: {conditions: [{type: Reconciling, status: "False", observedGeneration: 1}]}`, notObserved},
			{"stalled", `status: {conditions: [` + isReady + `, {type: Stalled, status: "True", message: bad plan}]}`, failed(readiness.ReasonStalled, "condition Stalled is True: bad plan")},
			{"stalled on an older generation", `status: {conditions: [` + isReady + `, {type: Stalled, status: "True", observedGeneration: 1}]}`, notObserved},
		})
	}
}

// Database is a typed custom resource.
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Conditions []metav1.Condition `json:"conditions"`
		Endpoint   struct {
			Port int `json:"port"`
		} `json:"endpoint"`
	} `json:"status"`
}

func (d *Database) DeepCopyObject() runtime.Object {
	clone := *d
	return &clone
}

func TestOfTypedCustomResource(t *testing.T) {
	db := &Database{ObjectMeta: metav1.ObjectMeta{Name: "main", Generation: 3}}
	db.Status.Conditions = []metav1.Condition{waiting("Starting", "").Condition("Ready", 3)}
	equal(t, unmet("Database main: condition Ready is False: Starting"), readiness.Of(db))
	equal(t, pending("Database main: status.endpoint is not set yet"), readiness.FieldSet("status.endpoint")(db))

	db.Status.Conditions[0], db.Status.Endpoint.Port = ready("").Condition("Ready", 3), 5432
	equal(t, ready("condition Ready is True"), readiness.Of(db))
	equal(t, ready("status.endpoint is set"), readiness.FieldSet("status.endpoint")(db))
}

func TestOfWhatCannotBeJudged(t *testing.T) {
	metadataOf := func(apiVersion, kind string) client.Object {
		return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}}
	}
	equal(t, ready("exists"), readiness.Of(metadataOf("v1", "Secret")))
	for name, obj := range map[string]client.Object{
		"metadata of a Service":   metadataOf("v1", "Service"),
		"no kind":                 &unstructured.Unstructured{},
		"a kind without a group":  &unstructured.Unstructured{Object: map[string]any{"kind": "Deployment"}},
		"a misspelt kind":         parse(t, "apps/v1 Deploymnet", ``),
		"a kind of another group": parse(t, "v1 Deployment", ``),
		"a mistyped field":        parse(t, "apps/v1 Deployment", `spec: {replicas: three}`),
		"conditions as a map":     parse(t, "example.com/v1 Database", `status: {conditions: {ready: true}}`),
		"a status that is a word": parse(t, "example.com/v1 Database", `status: fine`),
	} {
		t.Run(name, func(t *testing.T) {
			s := readiness.Of(obj)
			equal(t, waiting(readiness.ReasonUnknown, s.Message), s)
		})
	}
}

var checks = map[string]func(client.Object) readiness.Status{
	"Of":            readiness.Of,
	"ByConvention":  readiness.ByConvention,
	"Exists":        readiness.Exists,
	"ConditionTrue": readiness.ConditionTrue("Ready"),
	"FieldSet":      readiness.FieldSet("metadata.name"),
}

func TestNilOrDeletedIsNeverReady(t *testing.T) {
	now := metav1.Now()
	for name, check := range checks {
		t.Run(name, func(t *testing.T) {
			for _, obj := range []client.Object{nil, (*appsv1.Deployment)(nil), (*unstructured.Unstructured)(nil)} {
				equal(t, waiting(readiness.ReasonNotFound, "the object is nil"), check(obj))
			}
			deleted := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", DeletionTimestamp: &now}}
			equal(t, waiting(readiness.ReasonTerminating, "Namespace shop: is being deleted"), check(deleted))
		})
	}
}

func TestAnyObjectOfAnyBuiltInKindGetsANamedAnswer(t *testing.T) {
	reader := fake.NewClientBuilder().Build()
	for kind := range clientgoscheme.Scheme.AllKnownTypes() {
		if kind.Version != "v1" {
			continue
		}
		fill := randfill.NewWithSeed(1).NilChance(0.5).NumElements(0, 2).MaxDepth(7).Funcs(
			func(*metav1.TypeMeta, randfill.Continue) {},
			func(*runtime.RawExtension, randfill.Continue) {},
			func(m *metav1.ObjectMeta, _ randfill.Continue) { m.Name = "web" },
		)
		for range 10 {
			blank, err := clientgoscheme.Scheme.New(kind)
			must(t, err)
			obj, ok := blank.(client.Object)
			if !ok {
				break
			}
			fill.Fill(obj)
			explained, _ := readiness.Explain(t.Context(), reader, obj) // a random selector is invalid
			statuses := []readiness.Status{explained}
			for _, check := range checks {
				statuses = append(statuses, check(obj))
			}
			for _, s := range statuses {
				if s.Reason == "" || !s.Ready() && !strings.HasPrefix(s.Message, kind.Kind+" web: ") {
					t.Fatalf("%v: %v", kind, s)
				}
			}
		}
	}
}

func TestChecks(t *testing.T) {
	const kind = "example.com/v1 Claim"
	checkAll(t, readiness.Exists, "apps/v1 Deployment", []judged{{"exists without a status", ``, ready("exists")}})
	checkAll(t, readiness.ConditionTrue("Available"), "apps/v1 Deployment", []judged{
		{"condition true", `status: {observedGeneration: 2, conditions: [{type: Available, status: "True"}]}`, ready("condition Available is True")},
		{"condition true of an older generation", `status: {observedGeneration: 1, conditions: [{type: Available, status: "True"}]}`, notObserved},
		{"condition false", `status: {conditions: [{type: Available, status: "False"}]}`, unmet("condition Available is False")},
		{"condition absent", ``, unmet("has no Available condition yet")},
	})
	unset := pending("status.address is not set yet")
	checkAll(t, readiness.FieldSet("status.address"), kind, []judged{
		{"field set", `status: {address: {name: a}}`, ready("status.address is set")},
		{"field set by an older generation", `status: {observedGeneration: 1, address: a}`, notObserved},
		{"field absent", ``, unset},
		{"field null", `status: {address: null}`, unset},
		{"field an empty string", `status: {address: ""}`, unset},
		{"field an empty list", `status: {address: []}`, unset},
		{"field false", `status: {address: false}`, unset},
		{"field under a scalar", `status: hunter2`, unset},
	})
	checkAll(t, readiness.FieldSet("data", "tls.crt"), "v1 Secret", []judged{
		{"dotted key set", `data: {tls.crt: eA==}`, ready("data.tls.crt is set")},
		{"dotted key absent", `data: {tls.key: eA==}`, pending("data.tls.crt is not set yet")},
	})
	for _, path := range []string{"", "status.", "status..a", "status.ips[0]"} {
		checkAll(t, readiness.FieldSet(path), kind, []judged{{"malformed path " + path, ``, failed(readiness.ReasonUnknown,
			`"`+path+`" is not a path for readiness.FieldSet; write field names with dots between them, and no list indexes`)}})
	}
}
