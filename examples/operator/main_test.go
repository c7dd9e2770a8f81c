package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// These share one build. They cannot run side by side, as an operator serves all namespaces.
func TestBinary(t *testing.T) {
	cluster.New(t) // without a control plane there is no need to build
	binary := build(t)
	for _, tc := range []struct {
		name string
		run  func(t *testing.T, binary string)
	}{
		{"runs as the manifests say, under the restricted pod policy", testManifests},
		{"reconciles Apps", testApps},
		{"sends nothing after a restart", testRestart},
		{"causes no extra rollout when killed", testKill},
	} {
		t.Run(tc.name, func(t *testing.T) { tc.run(t, binary) })
	}
}

func testManifests(t *testing.T, binary string) {
	c := install(t)
	installed := &v1.App{ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: home}}
	cluster.Eventually(t, func() error {
		if status := c.deployment(t, installed).Status; status.AvailableReplicas != 2 {
			return fmt.Errorf("the pods are not admitted: %+v", status.Conditions)
		}
		return nil
	})

	// The test's own addresses come after the manifest's, and win.
	container := c.deployment(t, installed).Spec.Template.Spec.Containers[0]
	p := c.start(t, binary, c.proxy(t).endpoint, slices.Concat(container.Args, []string{"-leader-elect-namespace=" + home})...)
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		_, err := fetch(p.probes, probe.HTTPGet.Path)
		must(t, err)
	}
	sample, err := os.ReadFile("config/sample.yaml")
	must(t, err)
	for document := range bytes.SplitSeq(sample, []byte("\n---\n")) {
		obj := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal(document, obj))
		obj.SetNamespace(c.Namespace)
		must(t, c.Client.Create(t.Context(), obj, client.FieldValidation(metav1.FieldValidationStrict)))
	}
	c.awaitCondition(t, &v1.App{ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: "hello"}}, "Ready", "")
	p.stop(t)
}
