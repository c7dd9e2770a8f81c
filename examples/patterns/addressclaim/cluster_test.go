package addressclaim

import (
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/examples/patterns/internal/patterntest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func ipamCRDs() []*apiextensionsv1.CustomResourceDefinition {
	type schema = apiextensionsv1.JSONSchemaProps
	type properties = map[string]schema
	object := func(p properties, required ...string) schema {
		return schema{Type: "object", Properties: p, Required: required}
	}
	text, immutable := schema{Type: "string"}, schema{Type: "string", XValidations: apiextensionsv1.ValidationRules{{Rule: "self == oldSelf"}}}
	reference := func(name schema) schema {
		return object(properties{"namespace": text, "name": name, "uid": text}, "name")
	}

	var crds []*apiextensionsv1.CustomResourceDefinition
	for kind, root := range map[string]schema{
		"IPPool": object(nil),
		"IPClaim": object(properties{
			"spec":   object(properties{"pool": reference(immutable)}, "pool"),
			"status": object(properties{"address": reference(text), "errorMessage": text}),
		}),
		"IPAddress": object(properties{
			"spec": object(properties{"address": text, "prefix": {Type: "integer"}, "gateway": text, "claim": reference(text)}, "address", "claim"),
		}),
	} {
		crd := fixture.CRD(ipamVersion.WithKind(kind))
		crd.Spec.Versions[0].Schema.OpenAPIV3Schema = &root
		crds = append(crds, crd)
	}
	return crds
}

func TestClaimsOnceOnACluster(t *testing.T) {
	env := cluster.New(t)
	env.InstallCRDs(t, ipamCRDs()...)
	patterntest.RequeueAfter(t, &kinds, 100*time.Millisecond)
	c := patterntest.Start(t, env, AddToScheme, Setup)
	a := allocator{T: t, c: c, namespace: env.Namespace}
	endpoint := &Endpoint{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "api"}, Spec: Spec{PoolLabels: map[string]string{"zone": "west"}}}
	a.addPool("a", "east")
	must(t, c.Create(t.Context(), endpoint))
	patterntest.Await(t, c, endpoint, "NoPool")
	a.addPool("b", "west")
	patterntest.Await(t, c, endpoint, "Pending: IPClaim")

	claim := ipam("IPClaim", env.Namespace, "api")
	if err := c.Patch(t.Context(), claim, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"pool":{"name":"a"}}}`))); !apierrors.IsInvalid(err) {
		t.Fatalf("the pool of a claim should be immutable, but a change gave %v", err)
	}
	patterntest.Edit(t, c, endpoint, func() { endpoint.Spec.PoolName = "a" })
	a.report(fields{"errorMessage": "Exhausted IP Pools"})
	patterntest.Await(t, c, endpoint, "AllocationFailed")
	if patterntest.Refresh(t, c, claim); a.claimedPool() != "b" || claim.GetGeneration() != 1 || !metav1.IsControlledBy(claim, endpoint) {
		t.Errorf("the claim is %v", claim)
	}

	must(t, c.Delete(t.Context(), claim))
	patterntest.Await(t, c, endpoint, "Pending: IPClaim")
	a.promise()
	patterntest.Await(t, c, endpoint, "NotFound: IPAddress")
	a.allocate(nil)
	patterntest.Await(t, c, endpoint, "Ready")
	if pool := a.claimedPool(); pool != "a" || endpoint.Spec.Host != "192.0.2.10" {
		t.Errorf("the pool is %q and the host %q", pool, endpoint.Spec.Host)
	}
}
