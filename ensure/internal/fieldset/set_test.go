package fieldset

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// FuzzParse compares the parser with structured-merge-diff's.
func FuzzParse(f *testing.F) {
	f.Add(`{"f:a":{".":{},"f:b\\c":{}}, "f:l":{"k:{\"name\":\"\\u003c\\\"\",\"port\":1}":{".":{},"f:x":{}},"v:\"é\"":{}}}`)
	f.Add(`{"f:a":{`)
	f.Fuzz(func(t *testing.T, text string) {
		live, _ := tree.FromJSON([]byte(`{"a":{},"l":[{"name":"x"},1]}`))
		w := walker{scanner: scanner{rest: text}, visit: func(Field) {}}
		w.walk(live) // must not panic
		reference := &fieldpath.Set{}
		if !json.Valid([]byte(text)) || reference.FromJSON(bytes.NewReader([]byte(text))) != nil {
			return
		}
		// The server stores only what its own encoder wrote.
		canonical, err := reference.ToJSON()
		if err != nil || reference.FromJSON(bytes.NewReader(canonical)) != nil {
			return
		}
		root, err := parse(canonical)
		if err != nil {
			t.Fatalf("%s: %v", canonical, err)
		}
		written := &fieldpath.Set{}
		if err := written.FromJSON(bytes.NewReader(root.appendJSON(nil))); err != nil || !written.Equals(reference) {
			t.Errorf("%s is written as %s: %v", canonical, root.appendJSON(nil), err)
		}
	})
}

func TestWithout(t *testing.T) {
	const live = `{"a":1,"b":{"x":1,"y":2},"ports":[{"name":"<p>","port":80},{"port":81}]}`
	const ports = `"f:ports":{"k:{\"name\":\"\\u003cp\\u003e\",\"port\":80}":{".":{},"f:port":{}}}`
	for _, tc := range []struct{ name, whole, nodeOnly, before, after string }{
		{name: "a field that it lacks", whole: "b.y", before: `{"f:a":{}}`},
		{name: "part of a struct", whole: "b.y", before: `{"f:b":{".":{},"f:x":{},"f:y":{}}}`, after: `{"f:b":{".":{},"f:x":{}}}`},
		{name: "all of a struct", whole: "b", before: `{"f:a":{},"f:b":{"f:x":{}}}`, after: `{"f:a":{}}`},
		{name: "the last field of a struct", whole: "b.x", before: `{"f:a":{},"f:b":{"f:x":{}}}`, after: `{"f:a":{}}`},
		{name: "a list item", whole: "ports[0]", before: `{` + ports + `}`, after: `{}`},
		{name: "a struct, and not its fields", nodeOnly: "b", before: `{"f:b":{".":{},"f:x":{}}}`, after: `{"f:b":{"f:x":{}}}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			root, _ := tree.FromJSON([]byte(live))
			entry := &metav1.ManagedFieldsEntry{}
			if err := json.Unmarshal([]byte(`{"fieldsV1":`+tc.before+`}`), entry); err != nil {
				t.Fatal(err)
			}
			err := Walk(entry, root, func(f Field) {
				if f.Node != nil && f.Granular {
					f.Node.Keys = f.Keys
				}
			})
			if err != nil {
				t.Fatal(err)
			}

			chosen := tree.MustParsePath(tc.whole + tc.nodeOnly).First(root)
			got, err := Without(entry, root, map[*tree.Node]bool{chosen: tc.whole != ""}, map[*tree.Node]bool{chosen: tc.nodeOnly != ""})
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.after, string(got)); diff != "" {
				t.Error(diff)
			}
		})
	}
}
