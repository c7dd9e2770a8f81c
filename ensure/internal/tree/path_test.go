package tree_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

func TestPathSelects(t *testing.T) {
	root, err := tree.FromJSON([]byte(`{"a":{"x.y/z":1,"0":2},"ports":[{"port":53},{"port":53,"protocol":"UDP","name":"a, b]"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string][]string{
		`a["x.y/z"]`:                         {"1"},
		`a[x.y/z]`:                           {"1"},
		`a["0"]`:                             {"2"},
		`a[*]`:                               {"2", "1"},
		`a[~"x*/*"]`:                         {"1"},
		`a[~*]`:                              {"2", "1"},
		`a[~x]`:                              nil,
		`ports[name~a*].port`:                {"53"},
		`ports[name~"*b]",port=53].protocol`: {`"UDP"`},
		`ports[name~"a*a"]`:                  nil,
		`ports[name="a*"]`:                   nil,
		`a[0]`:                               nil,
		`missing.field`:                      nil,
		`ports[*].port`:                      {"53", "53"},
		`ports[1].protocol`:                  {`"UDP"`},
		`ports[port=53,protocol=TCP]`:        {`{"port":53}`},
		`ports[name="a, b]"].protocol`:       {`"UDP"`},
		`ports[port=53,protocol=SCTP].foo`:   nil,
	} {
		t.Run(path, func(t *testing.T) {
			var got []string
			for _, n := range tree.MustParsePath(path).Select(root) {
				got = append(got, n.JSON())
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMalformedPath(t *testing.T) {
	for _, text := range []string{"", ".a", "a.", "a..b", "a b", "a/b", "a[", "a[]", "a[-1]", "a[b=]", "a[b=c", "a[b=c,]", "a[b=c,d]", `a["b]`, "a[0]b", "a.[0]", "a[~]", "a[b~]", "a[~b", "a[b=c*]"} {
		if path, err := tree.ParsePath(text); err == nil {
			t.Errorf("%q was read as %s", text, path)
		}
	}
}

func FuzzPath(f *testing.F) {
	f.Add(`a.b["c.d"][0][*][name="x y",port=1]`)
	f.Add(`ports[name~a*b,port~"*"][~x*]`)
	root, _ := tree.FromJSON([]byte(`{"a":{"b":{"c.d":[[{"name":"x y","port":1}]]}},"ports":[{"name":"ab","x":null},1]}`))
	f.Fuzz(func(t *testing.T, text string) {
		path, err := tree.ParsePath(text)
		if err != nil {
			return
		}
		_ = path.Check(kube.DeclOf(reflect.TypeFor[corev1.PodSpec]())) // must not panic
		again, err := tree.ParsePath(path.String())
		if err != nil || !reflect.DeepEqual(again, path) || !slices.Equal(again.Select(root), path.Select(root)) {
			t.Errorf("%q is written as %s, which is read as %s: %v", text, path, again, err)
		}
	})
}
