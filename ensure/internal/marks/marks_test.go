package marks_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

var configMap = schema.GroupKind{Kind: "ConfigMap"}

// The values are the SHA-256 of the texts that the design gives, worked out without this package.
func TestStoredHashes(t *testing.T) {
	content, err := tree.FromJSON([]byte(`{"b": 1, "a": "x"}`))
	if err != nil {
		t.Fatal(err)
	}
	owner := &metav1.OwnerReference{Name: "any", Controller: ptr.To(true), BlockOwnerDeletion: ptr.To(true)}
	a, b := tree.MustParsePath("a"), tree.MustParsePath("b")
	for name, tc := range map[string]struct{ want, got string }{
		"content":             {"1-cdab067e9f3beb32d1252cfd63e49259", marks.ContentDigest(content, nil, "", nil)},
		"an owner and a null": {"1-a9f93869927b07c13abdc64615756ed3", marks.ContentDigest(content, owner, "", []string{"c"})},
		"location":            {"644bd9b8", marks.LocationDigest(configMap, "shop", "web")},
		"ignored paths":       {"7e18f737", marks.IgnoredDigest([]tree.Path{b, a, b})},
		"the interim manager": {"workloadkit-interim-06e55b63", marks.InterimManager("operator")},
	} {
		equal(t, name, tc.want, tc.got)
	}
}

func TestDigestIsReadAsItIsWritten(t *testing.T) {
	for text, digest := range map[string]marks.Digest{
		"":          {},
		"1-a":       {Content: "1-a"},
		"1-a+c":     {Content: "1-a", Ignored: "c"},
		"1-a.b":     {Content: "1-a", Location: "b"},
		"1-a.b.0+c": {Content: "1-a", Location: "b", ZeroReplicas: true, Ignored: "c"},
	} {
		equal(t, "written", text, digest.String())
		equal(t, "read", digest, marks.DigestOf(object(t, `metadata: {annotations: {workloadkit/digest: "`+text+`"}}`)))
	}
}

func TestWhatEntriesShow(t *testing.T) {
	const both = `{f:labels: {f:workloadkit/set: {}}, f:annotations: {f:workloadkit/digest: {}}}`
	type facts struct{ HasOwnDigest, IsCopy, IsLabelApplied, IsProvisional bool }
	for name, tc := range map[string]struct {
		name, operation, metadata string
		want                      facts
	}{
		"the original":                    {"web", "Apply", both, facts{HasOwnDigest: true, IsLabelApplied: true}},
		"restored from a backup":          {"web", "Update", both, facts{HasOwnDigest: true}},
		"a copy":                          {"copy", "Update", both, facts{IsCopy: true}},
		"a copy with our entry":           {"copy", "Apply", both, facts{IsCopy: true, IsLabelApplied: true}},
		"a copy applied without a digest": {"copy", "Apply", `{f:labels: {f:workloadkit/set: {}}}`, facts{IsLabelApplied: true}},
		"what is under the mark is past":  {"web", "Apply", `{f:workloadkit-provisional: {f:metadata: ` + both + `}}`, facts{HasOwnDigest: true, IsProvisional: true}},
	} {
		obj := object(t, `metadata: {managedFields: [{manager: operator, operation: `+tc.operation+`, fieldsV1: {f:metadata: `+tc.metadata+`}}]}`)
		obj.SetName(tc.name)
		obj.SetAnnotations(map[string]string{marks.DigestAnnotation: "1-a." + marks.LocationDigest(configMap, "", "web")})
		entries := obj.GetManagedFields()
		applied, err := marks.LastApplied(&entries[0])
		if err != nil {
			t.Fatal(err)
		}
		equal(t, name, tc.want, facts{marks.HasItsOwnDigest(configMap, obj), marks.IsCopy(configMap, obj, "operator"), marks.IsSetLabelApplied(entries), applied != nil})
	}
}

func TestMarksAreNoContent(t *testing.T) {
	type facts struct{ IsMark, IsContent bool }
	for path, want := range map[string]facts{
		`metadata.labels["workloadkit/set"]`:                                       {IsMark: true},
		`metadata.annotations["workloadkit/once"]`:                                 {IsMark: true},
		`metadata.ownerReferences[uid=a]`:                                          {IsMark: true},
		`metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`: {},
		`spec.template.metadata.annotations["workloadkit/checksum"]`:               {IsContent: true},
	} {
		equal(t, path, want, facts{marks.IsMark(path), marks.IsContent(path)})
	}
}

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
