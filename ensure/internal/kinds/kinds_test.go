package kinds

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// A mistyped path in a table would make its rule do nothing.
func TestTablesNameRealFields(t *testing.T) {
	for kind, rules := range table {
		goType := kube.BuiltInType(kind.WithVersion("v1"))
		if builtIn := kube.BuiltIn(); builtIn.IsGroupRegistered(kind.Group) && len(builtIn.VersionsForGroupKind(kind)) == 0 {
			t.Errorf("%s is no built-in kind", kind)
		}
		paths := slices.Concat(rules.Confidential, rules.Kept, rules.Assigned, rules.Mutable, rules.SetOnCreate)
		for _, rule := range rules.Exclusive {
			paths = append(paths, rule.Path)
		}
		for _, rule := range rules.Immutable {
			paths = append(paths, rule.Path)
		}
		for _, path := range paths {
			if err := path.Check(kube.DeclOf(goType)); err != nil {
				t.Errorf("%s: %v", kind, err)
			}
		}
	}
	for goType, rules := range defaults {
		for _, rule := range rules {
			if decl := kube.DeclOf(goType); rule.Field.Check(decl) != nil || decl.Field(rule.Driver) == nil {
				t.Errorf("%s lacks %s or %s", goType, rule.Field, rule.Driver)
			}
		}
	}
	for goType, rules := range uniques {
		for _, rule := range rules {
			for _, name := range rule.Names {
				if kube.DeclOf(goType).Field(name) == nil {
					t.Errorf("%s lacks %s", goType, name)
				}
			}
		}
	}
}

func TestDefaultPullPolicy(t *testing.T) {
	for image, policy := range map[string]string{
		"web": "Always", "web:latest": "Always", "example.com:5000/web": "Always", "web:latest@sha256:00": "Always",
		"web:1": "IfNotPresent", "web@sha256:00": "IfNotPresent", "example.com:5000/web:1": "IfNotPresent", "": "IfNotPresent",
	} {
		if !pullPolicyFits(tree.NewString("", image), tree.NewString("", policy)) {
			t.Errorf("the default for %q is not %s", image, policy)
		}
	}
}

func TestResolveDuplicateEnv(t *testing.T) {
	for _, tc := range []struct{ name, env, want string }{
		{"the last one wins", `[{"name":"A","value":"1"},{"name":"B"},{"name":"A","value":"2"}]`, `[{"name":"B"},{"name":"A","value":"2"}]`},
		{"each reader sees its own", `[{"name":"A","value":"1"},{"name":"B","value":"$(A) $$(A)"},{"name":"A","value":"$(A)2"},{"name":"C","value":"$(A)"}]`,
			`[{"name":"B","value":"1 $$(A)"},{"name":"A","value":"12"},{"name":"C","value":"$(A)"}]`},
		{"three in a row", `[{"name":"A","value":"1"},{"name":"A","value":"$(A)2"},{"name":"A","value":"$(A)3"}]`, `[{"name":"A","value":"123"}]`},
		{"an unread reference goes", `[{"name":"A","valueFrom":{}},{"name":"A","value":"2"}]`, `[{"name":"A","value":"2"}]`},
		{"a read one is renamed", `[{"name":"A","valueFrom":{}},{"name":"A","value":"$(A):x"}]`,
			`[{"name":"A_SHADOWED","valueFrom":{}},{"name":"A","value":"$(A_SHADOWED):x"}]`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			env, err := tree.FromJSON([]byte(tc.env))
			if err != nil {
				t.Fatal(err)
			}
			if err := resolveDuplicateEnv(env); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.want, env.JSON()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRepeatedEnvThatCannotBeResolved(t *testing.T) {
	const optional = `{"name":"A","valueFrom":{"configMapKeyRef":{"name":"c","key":"k","optional":true}}}`
	for _, tc := range []struct{ name, env, says string }{
		{"a value doubles forty times", `{"name":"A","value":"x"}` + strings.Repeat(`,{"name":"A","value":"$(A)$(A)"}`, 40), "more than 4 MiB"},
		{"a reference is shadowed without end", `{"name":"A","valueFrom":{}}` + strings.Repeat(`,{"name":"A","value":"$(A)"}`, 5000), "more than 4 MiB"},
		{"an optional key follows a default", `{"name":"A","value":"info"},` + optional, "optional key"},
		{"it follows a required one", `{"name":"A","valueFrom":{"secretKeyRef":{"name":"s","key":"k"}}},` + optional, "optional key"},
		{"it follows itself", optional + "," + optional, ""},
		{"a value follows it", optional + `,{"name":"A","value":"info"}`, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			env, err := tree.FromJSON([]byte("[" + tc.env + "]"))
			if err != nil {
				t.Fatal(err)
			}
			err = resolveDuplicateEnv(env)
			if (err == nil) != (tc.says == "") || !strings.Contains(fmt.Sprint(err), tc.says) {
				t.Errorf("error = %v, want one that mentions %q", err, tc.says)
			}
		})
	}
}
