package main

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

// asProgram, when set, makes the test binary the installer.
const asProgram = "INSTALLER_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	cluster.Main(m)
}

func TestInstallOnACluster(t *testing.T) {
	env := cluster.New(t)
	s := settings{namespace: env.Namespace + "-operator"}
	target := []string{"-kubeconfig", env.Cluster.Kubeconfig, "-namespace", s.namespace}
	invoke := func(args string, want ...string) string {
		t.Helper()
		var out strings.Builder
		code := run(t.Context(), append(strings.Fields(args), target...), connect, &out, &out)
		expectOutput(t, code, out.String(), 0, want...)
		return out.String()
	}

	invoke("-image op:local -dry-run", "Created Namespace", "Created Deployment", "(dry run)")
	if err := env.Client.Get(t.Context(), client.ObjectKey{Name: s.namespace}, namespace(s)); !apierrors.IsNotFound(err) {
		t.Fatalf("reading the namespace after a dry run: %v", err)
	}
	invoke("-image op:local -debug", "Created Deployment", "The operator is ready.")
	if output := invoke("-image op:local -debug"); output != "The operator is ready.\n" {
		t.Errorf("a second run said\n%s", output)
	}

	invoke("-image op:slow", "Updated Deployment", "The operator is ready.")
	var pods corev1.PodList
	must(t, env.Client.List(t.Context(), &pods, client.InNamespace(s.namespace)))
	var running []string
	for _, pod := range pods.Items {
		if readiness.Of(&pod).Ready() {
			running = append(running, pod.Spec.Containers[0].Image)
		}
	}
	if len(running) != 1 || running[0] != "op:slow" {
		t.Errorf("right after the upgrade, the ready pods have %q", running)
	}

	self, err := os.Executable()
	must(t, err)
	program := exec.CommandContext(t.Context(), self, append(target, "-image", "op:typo", "-grace", "200ms")...)
	program.Env = append(os.Environ(), asProgram+"=1")
	_, err = program.Output()
	var exit *exec.ExitError
	if !errors.As(err, &exit) {
		t.Fatalf("a bad image ended with %v", err)
	}
	expectOutput(t, exit.ExitCode(), string(exit.Stderr), 1, `container operator: cannot pull image "op:typo"`)
	if strings.Contains(string(exit.Stderr), "deadline") {
		t.Errorf("it did not end early: %s", exit.Stderr)
	}
}
