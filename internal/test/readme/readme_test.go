package readme

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/examples/operator/config"
	"github.com/workloadkit/workloadkit/examples/operator/controller"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// build makes a program of the README's code, in an empty module outside the checkout.
func build(t *testing.T) string {
	blocks := goBlocksOf(t, "README.md")
	if len(blocks) != 2 {
		t.Fatalf("the README has %d blocks of Go, want the operator and the rest", len(blocks))
	}
	const maxLines = 40
	if lines := bytes.Count(blocks[0], []byte("\n")); lines > maxLines {
		t.Errorf("the operator takes %d lines, want at most %d", lines, maxLines)
	}
	dir := newModule(t, map[string][]byte{"main.go": fmt.Appendf(nil, "%s\n%s", blocks[1], blocks[0])})
	runGo(t, dir, "build", "-o", "shop", ".")
	return filepath.Join(dir, "shop")
}

func TestItsCodeIsAWorkingOperator(t *testing.T) {
	program := build(t)
	env := cluster.New(t)
	c := env.Direct(t, env.Config, controller.NewScheme())
	cluster.Must(t, config.Install(t.Context(), c, "workloadkit.example.com_apps.yaml"))
	app := &v1.App{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "web"}, Spec: v1.AppSpec{Image: "web:1"}}
	cluster.Eventually(t, func() error { return c.Create(t.Context(), app) })

	operator := exec.CommandContext(t.Context(), program)
	operator.Env = []string{"KUBECONFIG=" + env.Cluster.Kubeconfig}
	cluster.Must(t, operator.Start())
	t.Cleanup(func() { _ = operator.Wait() })
	cluster.Eventually(t, func() error {
		cluster.Must(t, c.Get(t.Context(), client.ObjectKeyFromObject(app), app))
		if !meta.IsStatusConditionTrue(app.Status.Conditions, "Ready") {
			return fmt.Errorf("conditions: %v", app.Status.Conditions)
		}
		return nil
	})
	deployment := &appsv1.Deployment{}
	cluster.Must(t, c.Get(t.Context(), client.ObjectKeyFromObject(app), deployment))
	if deployment.Status.AvailableReplicas != 1 {
		t.Errorf("the App is ready with %d pods", deployment.Status.AvailableReplicas)
	}
}
