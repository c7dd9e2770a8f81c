package wiring_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

// withoutRights makes the operator a new user, who runs in the test's namespace only.
func (o *operator) withoutRights() {
	var err error
	_, o.user, err = o.Cluster.AddUser(o.Namespace)
	must(o.t, err)
	o.config.Namespaces = []string{o.Namespace}
}

// grant pastes the rules in a text into a Role, as a user would, and waits until they count.
func (o *operator) grant(name, text string) {
	o.t.Helper()
	role := &rbacv1.Role{ObjectMeta: o.named(name)}
	_, rules, _ := strings.Cut(text, "- {")
	must(o.t, yaml.UnmarshalStrict([]byte("- {"+rules), &role.Rules))
	binding := &rbacv1.RoleBinding{
		ObjectMeta: role.ObjectMeta,
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: o.Namespace}},
	}
	must(o.t, errors.Join(o.admin.Create(o.t.Context(), role), o.admin.Create(o.t.Context(), binding)))

	rule := role.Rules[0]
	resource, subresource, _ := strings.Cut(rule.Resources[0], "/")
	o.until("the role counts", func() bool {
		review := &authorizationv1.SubjectAccessReview{}
		review.Spec.User, review.Spec.ResourceAttributes = o.Namespace, &authorizationv1.ResourceAttributes{
			Namespace: o.Namespace, Group: rule.APIGroups[0], Resource: resource, Subresource: subresource, Verb: rule.Verbs[0],
		}
		must(o.t, o.admin.Create(o.t.Context(), review))
		return review.Status.Allowed
	})
}

// loggedRules returns them as YAML.
func (o *operator) loggedRules() (rules string) {
	for line := range strings.Lines(o.logged()) {
		var rule string
		_, quoted, _ := strings.Cut(line, `"rule"=`)
		if _, err := fmt.Sscanf(quoted, "%q", &rule); err == nil {
			rules += rule + "\n"
		}
	}
	return rules
}

func TestTheRulesThatItNamesAreEnough(t *testing.T) {
	o := newOperator(t, &appsv1.Deployment{})
	o.withoutRights()
	_, _, err := wiring.New(t.Context(), o.newManager(), o.config)
	if err == nil {
		t.Fatal("it starts without any right")
	}
	mentions(t, err,
		`- {apiGroups: ["apps"], resources: [deployments], verbs: [get, list, watch, create, patch]} # to ensure children, in the namespace `+o.Namespace,
		`- {apiGroups: [""], resources: [secrets], verbs: [list, watch]}`)
	mentions(t, o.loggedRules(), "[shops/status]", "[pods]")

	o.grant("required", err.Error())
	o.grant("helpful", o.loggedRules())
	o.log.Reset()
	must(t, o.admin.Create(t.Context(), o.secret("first")))
	o.start(o.stamping)
	o.awaitRollouts(1)
	must(t, o.admin.Update(t.Context(), o.secret("second")))
	o.awaitRollouts(2)
	complaints := slices.DeleteFunc(strings.Split(o.logged(), "\n"), func(line string) bool {
		return !strings.Contains(line, "forbidden") && !strings.Contains(line, " right")
	})
	equal(t, "complaints", "", strings.Join(complaints, "\n"))
}

func TestRightsInOneNamespaceAreNotEnoughForAll(t *testing.T) {
	o := newOperator(t)
	o.withoutRights()
	o.config.NoInputs = true
	o.grant("owners", `- {apiGroups: [example.com], resources: [shops], verbs: [get, list, watch]}`)
	_, _, err := wiring.New(t.Context(), o.newManager(), o.config)
	must(t, err)

	o.config.Namespaces = nil
	_, _, err = wiring.New(t.Context(), o.newManager(), o.config)
	mentions(t, err, "[shops]", "set Config.Namespaces")
}

func TestOptionalKindWithoutRightsBlocksNothing(t *testing.T) {
	o := newOperator(t)
	o.withoutRights()
	monitor := o.custom("Monitor")
	o.InstallCRDs(t, fixture.CRD(monitor.GroupVersionKind()))
	o.config.OptionalChildren, o.config.NoInputs = kinds{monitor}, true
	o.grant("owners", `- {apiGroups: [example.com], resources: [shops, shops/status], verbs: [get, list, watch, update]}`)
	o.start(func(ctx context.Context, children *ensure.Set, _ *fixture.Shop) error {
		_, err := children.Object(ctx, monitor, ensure.IfInstalled(), ensure.ReadyWhen(readiness.Exists))
		return err
	})
	o.await("cannot watch its kind", "[monitors]")
}

func TestBadConfig(t *testing.T) {
	o := newOperator(t)
	type unregistered struct{ appsv1.Deployment }
	partial := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	for wayOut, change := range map[string]func(*wiring.Config){
		"Config.Name is empty":               func(c *wiring.Config) { c.Name = "" },
		"Config.For: it is nil":              func(c *wiring.Config) { c.For = (*fixture.Shop)(nil) },
		"Config.Children[1]: it is nil":      func(c *wiring.Config) { c.Children = kinds{&appsv1.Deployment{}, nil} },
		"Config.Children[0]":                 func(c *wiring.Config) { c.Children = kinds{&unregistered{}} },
		"use the kind's own type":            func(c *wiring.Config) { c.Children = kinds{partial} },
		"move it to Config.OptionalChildren": func(c *wiring.Config) { c.Children = kinds{o.custom("Absent")} },
		"install its CustomResourceDefini":   func(c *wiring.Config) { c.For = o.custom("Absent") },
		"Config.Finalizer":                   func(c *wiring.Config) { c.Finalizer = "no-domain" },
	} {
		t.Run(wayOut, func(t *testing.T) {
			config := o.config
			change(&config)
			_, _, err := wiring.New(t.Context(), o.newManager(), config)
			mentions(t, err, wayOut)
		})
	}
	_, _, err := wiring.New(t.Context(), nil, o.config)
	mentions(t, err, "the manager is nil")
	_, err = wiring.NewWithoutManager(nil, o.config)
	mentions(t, err, "the client is nil")
}

func TestBadStamp(t *testing.T) {
	o := newOperator(t, &appsv1.Deployment{})
	for wayOut, tc := range map[string]struct {
		noInputs, noSet bool
		workload        *appsv1.Deployment
	}{
		"drop wiring.Config.NoInputs": {noInputs: true, workload: o.deployment("web:1")},
		"pass the set":                {noSet: true, workload: o.deployment("web:1")},
		"nil":                         {},
	} {
		t.Run(wayOut, func(t *testing.T) {
			config := o.config
			config.NoInputs = tc.noInputs
			kit, _, err := wiring.New(t.Context(), o.newManager(), config)
			cluster.Must(t, err)
			set := kit.For(o.shop)
			if tc.noSet {
				set = nil
			}
			mentions(t, kit.Stamp(t.Context(), set, tc.workload), wayOut)
		})
	}
}
