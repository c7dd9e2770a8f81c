package main

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

var must = cluster.Must

func deployment(s settings) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "shop-operator"}}
}

func serviceAccount(s settings) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: deployment(s).ObjectMeta}
}

// terminal calls onWait when the installer first says that it waits.
type terminal struct {
	strings.Builder
	onWait func()
}

func (out *terminal) Write(p []byte) (int, error) {
	if onWait := out.onWait; onWait != nil && strings.HasPrefix(string(p), "Waiting") {
		out.onWait = nil
		onWait()
	}
	return out.Builder.Write(p)
}

func expectOutput(t *testing.T, code int, output string, wantCode int, want ...string) {
	t.Helper()
	if code != wantCode {
		t.Errorf("exit code %d, want %d, after\n%s", code, wantCode, output)
	}
	rest := output
	for _, part := range want {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing, or out of order, in\n%s", part, output)
		}
	}
}

func describeOperator(t *testing.T, c client.Reader, namespace string) string {
	var list appsv1.DeploymentList
	must(t, c.List(t.Context(), &list, client.InNamespace(namespace)))
	if len(list.Items) == 0 {
		return "none"
	}
	container := list.Items[0].Spec.Template.Spec.Containers[0]
	text := fmt.Sprint(container.Image, " ", container.ImagePullPolicy, " ", container.Args)
	for _, variable := range container.Env {
		text += " " + variable.ValueFrom.FieldRef.FieldPath
	}
	return text
}

func TestInstall(t *testing.T) {
	const env = " metadata.name metadata.namespace"
	s := settings{namespace: "shop-system"}
	dying := namespace(s)
	dying.Finalizers = []string{"example.com/hold"}
	tests := map[string]struct {
		existing      []client.Object
		deleted       bool // the first of existing is being deleted
		earlier, args string
		rollout       func(testing.TB, client.Client, client.Object)
		code          int
		output        []string
		operator      string
		writesNothing bool
	}{
		"installs in order, and waits": {
			args: "-image op:1", rollout: ensuretest.MarkRolledOut, operator: "op:1 Always []" + env,
			output: []string{"Created Namespace shop-system", "Created ServiceAccount", "Created ClusterRole ", "Created ClusterRoleBinding",
				"Created Deployment", "Waiting for Deployment shop-system/shop-operator", "The operator is ready."},
		},
		"a local image is not pulled, and debug is passed on": {
			args: "-image op:local -debug", rollout: ensuretest.MarkRolledOut, operator: "op:local Never [--debug]" + env,
		},
		"a second run writes nothing": {earlier: "-image op:1", args: "-image op:1", operator: "op:1 Always []" + env, writesNothing: true},
		"an upgrade drops a flag, and waits for the new pods": {
			earlier: "-image op:1 -debug", args: "-image op:2", rollout: ensuretest.MarkRolledOut, operator: "op:2 Always []" + env,
			output: []string{"Updated Deployment", "Waiting for Deployment", "The operator is ready."},
		},
		"a dry run of an install": {
			args: "-image op:1 -dry-run", operator: "none", writesNothing: true,
			output: []string{"Created Namespace shop-system (dry run)", "Created Deployment shop-system/shop-operator (dry run)"},
		},
		"a dry run of an upgrade": {
			earlier: "-image op:1", args: "-image op:2 -dry-run", operator: "op:1 Always []" + env, writesNothing: true,
			output: []string{"Updated Deployment shop-system/shop-operator: spec.template.spec.containers[name=operator].image (dry run)"},
		},
		"a failed rollout ends it early": {
			args: "-image op:1 -grace 1ms", rollout: ensuretest.MarkFailed, code: 1, operator: "op:1 Always []" + env,
			output: []string{"installer: ", "passed its progress deadline"},
		},
		"an administrator's namespace is used": {
			existing: []client.Object{namespace(s)}, args: "-image op:1", rollout: ensuretest.MarkRolledOut, operator: "op:1 Always []" + env,
		},
		"someone else's ServiceAccount is not": {
			existing: []client.Object{serviceAccount(s)}, args: "-image op:1", code: 1, operator: "none",
			output: []string{"installer: ServiceAccount shop-system/shop-operator"},
		},
		"a namespace that is being deleted": {
			existing: []client.Object{dying}, deleted: true, args: "-image op:1 -timeout 2s", code: 1, operator: "none", writesNothing: true,
			output: []string{"Waiting for Namespace shop-system", "installer: ", "deadline exceeded"},
		},
		"no image":        {code: 2, operator: "none", output: []string{"give -image"}, writesNothing: true},
		"an unknown flag": {args: "-image op:1 -force", code: 2, operator: "none", output: []string{"-force"}, writesNothing: true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			c := ensuretest.NewClient(t, nil, test.existing...)
			if test.deleted {
				must(t, c.Delete(t.Context(), test.existing[0]))
			}
			invoke := func(args string, rollout func(testing.TB, client.Client, client.Object)) (int, string) {
				out := &terminal{}
				if rollout != nil {
					out.onWait = func() { rollout(t, c, deployment(s)) }
				}
				return run(t.Context(), strings.Fields(args), func(string) (client.Client, error) { return c, nil }, out, out), out.String()
			}
			if test.earlier != "" {
				code, output := invoke(test.earlier, ensuretest.MarkRolledOut)
				expectOutput(t, code, output, 0)
			}
			check := func() error {
				code, output := invoke(test.args, test.rollout)
				expectOutput(t, code, output, test.code, test.output...)
				return nil
			}
			if test.writesNothing {
				c.AssertSettled(t, check)
			} else {
				must(t, check())
			}
			if got := describeOperator(t, c, s.namespace); got != test.operator {
				t.Errorf("the operator is %q, want %q", got, test.operator)
			}
		})
	}
}

func TestDeadlineSaysWhatWasAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := ensuretest.NewClient(t, nil), time.Now()
		var stdout, stderr strings.Builder
		code := run(t.Context(), []string{"-image", "op:1", "-timeout", "2m"}, func(string) (client.Client, error) { return c, nil }, &stdout, &stderr)
		expectOutput(t, code, stderr.String(), 1, "deadline exceeded", "Deployment shop-system/shop-operator")
		if waited := time.Since(start); waited != 2*time.Minute {
			t.Errorf("it ended after %v", waited)
		}
	})
}
