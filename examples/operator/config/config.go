// Package config gives Go programs the manifests that `kubectl apply -k` installs.
package config

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
)

//go:embed *.yaml
var files embed.FS

// CRD is the file that defines App.
const CRD = "workloadkit.example.com_apps.yaml"

// Resources returns the files that the kustomization lists.
func Resources() ([]string, error) {
	data, err := files.ReadFile("kustomization.yaml")
	if err != nil {
		return nil, err
	}
	var kustomization struct {
		Resources []string `json:"resources"`
	}
	err = yaml.Unmarshal(data, &kustomization)
	return kustomization.Resources, err
}

// Install applies the named files, and waits until Apps are served. The scheme of c must know App.
func Install(ctx context.Context, c client.Client, names ...string) error {
	for _, name := range names {
		if err := apply(ctx, c, name); err != nil {
			return fmt.Errorf("applying %s: %w", name, err)
		}
	}
	var listErr error
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		listErr = c.List(ctx, &v1.AppList{}, client.Limit(1))
		return listErr == nil, nil
	})
	return errors.Join(err, listErr)
}

func apply(ctx context.Context, c client.Client, name string) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	for decoder := yaml.NewYAMLToJSONDecoder(file); ; {
		obj := &unstructured.Unstructured{}
		if err := decoder.Decode(obj); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner("install")); err != nil {
			return err
		}
	}
}
