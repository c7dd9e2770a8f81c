package ensuretest_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// A row is a question, and what each of the three answers.
type row struct {
	name string
	// plain and kit are set where they differ from server. Releases of the plain
	// fake can differ from each other, so it may have answers joined by " or ".
	server, plain, kit string
	ask                func(w world) string
}

func table() []row { return slices.Concat(apiRows, deletionRows, ensureRows, limitRows) }

func TestConformance(t *testing.T) {
	backends := map[string]func(*testing.T, row) (w world, want string){
		"plain fake": func(t *testing.T, r row) (world, string) {
			scheme := runtime.NewScheme() // it adds to its scheme
			must(t, clientgoscheme.AddToScheme(scheme))
			return world{T: t, c: fake.NewClientBuilder().WithScheme(scheme).Build(), ns: "shop"}, cmp.Or(r.plain, r.server)
		},
		"ensuretest": func(t *testing.T, r row) (world, string) {
			return world{T: t, c: ensuretest.NewClient(t, nil), ns: "shop"}, cmp.Or(r.kit, r.server)
		},
		"real server": func(t *testing.T, r row) (world, string) {
			env := cluster.New(t)
			return world{T: t, c: env.Client, ns: env.Namespace, env: env}, r.server
		},
	}
	for name, backend := range backends {
		t.Run(name, func(t *testing.T) {
			for _, r := range table() {
				t.Run(r.name, func(t *testing.T) {
					w, want := backend(t, r)
					if got := r.ask(w); !slices.Contains(strings.Split(want, " or "), got) {
						t.Errorf("got %q, want %q", got, want)
					}
				})
			}
		})
	}
}

func TestDocsListEveryDifference(t *testing.T) {
	docs, err := os.ReadFile("../../docs/internals/ensuretest.md")
	must(t, err)
	for _, r := range table() {
		line := fmt.Sprintf("| %s | %s | %s | %s |\n", r.name, cmp.Or(r.plain, "same"), cmp.Or(r.kit, "same"), r.server)
		if differs := r.plain != "" || r.kit != ""; differs && !strings.Contains(string(docs), line) {
			t.Errorf("docs/internals/ensuretest.md lacks the row\n%s", line)
		} else if !differs && strings.Contains(string(docs), "| "+r.name+" |") {
			t.Errorf("docs/internals/ensuretest.md lists %q, where all three agree", r.name)
		}
	}
}

type world struct {
	*testing.T
	c   client.WithWatch
	ns  string
	env *cluster.Env // nil on a fake
}

func create[T client.Object](w world, obj T) T {
	w.Helper()
	must(w, w.c.Create(w.Context(), obj))
	return obj
}

func (w world) get(obj client.Object) error {
	return w.c.Get(w.Context(), client.ObjectKeyFromObject(obj), obj)
}

func (w world) merge(obj client.Object, patch string, opts ...client.PatchOption) error {
	return w.c.Patch(w.Context(), obj, client.RawPatch("application/merge-patch+json", []byte(patch)), opts...)
}

// apply sends the fields of a ConfigMap named "c".
func (w world) apply(manager, metadata, rest string, opts ...client.PatchOption) error {
	document := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: %s, %s}, %s}", w.ns, metadata, rest)
	opts = append(opts, client.FieldOwner(manager))
	return w.c.Patch(w.Context(), configMap(w.ns, "c"), client.RawPatch("application/apply-patch+yaml", []byte(document)), opts...)
}

// soon returns look's answer. A cluster's controllers get time to arrive at the expected one.
func (w world) soon(expected string, look func() string) string {
	w.Helper()
	if w.env == nil {
		return look()
	}
	cluster.Eventually(w, func() error {
		if got := look(); got != expected {
			return fmt.Errorf("got %q, want %q", got, expected)
		}
		return nil
	})
	return expected
}

func (w world) state(obj client.Object) string {
	switch err := w.get(obj); {
	case apierrors.IsNotFound(err):
		return "gone"
	case err != nil:
		return err.Error()
	case obj.GetDeletionTimestamp() != nil:
		return "terminating"
	}
	return "there"
}

// needsIPv6 skips the row on a single-stack cluster. The fakes stand for a dual-stack one.
func (w world) needsIPv6() {
	if w.env != nil && !w.env.DualStack {
		w.Skip("the cluster has no IPv6")
	}
}

func (w world) installWidgets() {
	if w.env == nil {
		return
	}
	w.env.InstallCRDs(w, &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets.example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Widget", Plural: "widgets"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)},
				},
			}},
		},
	})
}

func verdict(err error) string {
	var status apierrors.APIStatus
	switch {
	case err == nil:
		return "accepted"
	case meta.IsNoMatchError(err):
		return "no such kind"
	case errors.As(err, &status) && status.Status().Reason != "":
		return string(status.Status().Reason)
	}
	return "error"
}

func yes(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}
