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

func TestTransfer(t *testing.T) {
	const live = `{"a":1,"b":{"x":1,"y":2},"ports":[{"name":"<p>","port":80},{"port":81}]}`
	const ports = `"f:ports":{"k:{\"name\":\"\\u003cp\\u003e\",\"port\":80}":{".":{},"f:port":{}}}`
	for _, tc := range []struct {
		name, take, release string
		before, after       []string // ours first
	}{
		{name: "an unowned field", take: "b.y", before: []string{`{"f:a":{}}`}, after: []string{`{"f:a":{},"f:b":{"f:y":{}}}`}},
		{name: "part of another's", take: "b.y", before: []string{`{"f:a":{}}`, `{"f:b":{".":{},"f:x":{},"f:y":{}}}`},
			after: []string{`{"f:a":{},"f:b":{"f:y":{}}}`, `{"f:b":{".":{},"f:x":{}}}`}},
		{name: "all of another's", take: "b", before: []string{`{"f:a":{}}`, `{"f:b":{"f:x":{}}}`},
			after: []string{`{"f:a":{},"f:b":{".":{},"f:x":{},"f:y":{}}}`}},
		{name: "a list item", take: "ports[0]", before: []string{`{}`, `{` + ports + `}`},
			after: []string{`{"f:ports":{"k:{\"name\":\"<p>\",\"port\":80}":{".":{},"f:name":{},"f:port":{}}}}`}},
		{name: "a release", release: "b.x", before: []string{`{"f:a":{},"f:b":{"f:x":{}}}`, `{"f:b":{"f:x":{}}}`},
			after: []string{`{"f:a":{}}`, `{"f:b":{"f:x":{}}}`}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			root, _ := tree.FromJSON([]byte(live))
			entries := make([]metav1.ManagedFieldsEntry, len(tc.before))
			granular := map[*tree.Node]bool{}
			for i, fields := range tc.before {
				if err := json.Unmarshal([]byte(`{"fieldsV1":`+fields+`}`), &entries[i]); err != nil {
					t.Fatal(err)
				}
				err := Walk(&entries[i], root, func(f Field) {
					if f.Node != nil && f.Granular {
						granular[f.Node], f.Node.Keys = true, f.Keys
					}
				})
				if err != nil {
					t.Fatal(err)
				}
			}
			chosen := tree.MustParsePath(tc.take + tc.release).Select(root)[0]
			transfer := Transfer{
				Take:     map[*tree.Node]bool{chosen: tc.take != ""},
				Release:  map[*tree.Node]bool{chosen: tc.release != ""},
				Granular: func(n *tree.Node) bool { return granular[n] },
			}

			moved, err := transfer.Rewrite(root, entries, 0)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, entry := range moved {
				got = append(got, string(Raw(&entry)))
			}
			if diff := cmp.Diff(tc.after, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
