package recipes

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

const addOnManifest = `
# Only a comment
---
{apiVersion: lb.example.com/v1, kind: Pool, metadata: {namespace: lb-system, name: main}, spec: {size: 1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: lb-system, name: controller}
spec:
  replicas: 1
  selector: {matchLabels: {app: controller}}
  template:
    metadata: {labels: {app: controller}}
    spec: {containers: [{name: main, image: "controller:1"}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.lb.example.com}
spec:
  group: lb.example.com
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Namespace, metadata: {name: lb-system}}]}
`

func TestAddOn(t *testing.T) {
	o := newOperator(t)
	objs, err := readManifest(strings.NewReader(strings.ReplaceAll(addOnManifest, "lb", o.env.Namespace)))
	cluster.Must(t, err)
	mgr, err := manager.New(o.env.Config, manager.Options{
		Scheme: o.client.Scheme(), Metrics: metricsserver.Options{BindAddress: "0"},
		Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{o.env.Namespace: {}}},
		// The priority queue of controller-runtime v0.23 can deadlock at shutdown.
		Controller: config.Controller{SkipNameValidation: ptr.To(true), UsePriorityQueue: ptr.To(false)},
	})
	cluster.Must(t, err)
	cluster.Must(t, installAddOn(o.ctx, mgr, objs))
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(o.ctx) }()
	t.Cleanup(func() { cluster.Must(t, <-stopped) })

	existing := func() (kinds []string) {
		for _, obj := range objs {
			if o.exists(obj.DeepCopyObject().(client.Object)) {
				kinds = append(kinds, obj.GetObjectKind().GroupVersionKind().Kind)
			}
		}
		return kinds
	}
	for _, next := range []string{"other", ""} {
		eventually(t, "ready", true, func() bool { return meta.IsStatusConditionTrue(live(o, o.app).Status.Conditions, "Ready") })
		equal(t, "installed", []string{"Pool", "Deployment", "CustomResourceDefinition", "Namespace"}, existing())
		cluster.Must(t, o.client.Delete(o.ctx, o.app))
		eventually(t, "the App exists", false, func() bool { return o.exists(o.app) })
		equal(t, "uninstalled", []string{"CustomResourceDefinition", "Namespace"}, existing())
		if next != "" {
			o.app = o.createApp(next)
		}
	}
}
