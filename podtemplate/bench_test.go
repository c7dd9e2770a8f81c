package podtemplate

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// benchTemplates returns a base, and an overlay that changes the resources and a
// quarter of the variables of every container, and adds a few things.
func benchTemplates(b *testing.B, containers, varsEach int) (base, overlay corev1.PodTemplateSpec) {
	var full, partial []string
	for c := range containers {
		var env, changed []string
		for v := range varsEach {
			env = append(env, fmt.Sprintf("{name: VAR_%d, value: value-%d}", v, v))
			if v%4 == 0 {
				changed = append(changed, fmt.Sprintf("{name: VAR_%d, value: other}", v))
			}
		}
		full = append(full, fmt.Sprintf(`{name: c%d, image: "web:1", args: [--listen, ":8080"], env: [%s],
			ports: [{name: http, containerPort: 8080}], volumeMounts: [{name: config, mountPath: /etc/web}],
			resources: {requests: {cpu: 100m, memory: 64Mi}}, readinessProbe: {httpGet: {path: /ready, port: http}}}`, c, strings.Join(env, ",")))
		partial = append(partial, fmt.Sprintf(`{name: c%d, env: [%s, {name: EXTRA, value: x}], resources: {limits: {memory: 1Gi}}}`,
			c, strings.Join(changed, ",")))
	}
	return template(b, `{metadata: {labels: {app: web}}, spec: {serviceAccountName: web,
			volumes: [{name: config, configMap: {name: web}}], containers: [`+strings.Join(full, ",")+`]}}`),
		template(b, `{metadata: {labels: {team: shop}}, spec: {nodeSelector: {disk: ssd},
			tolerations: [{key: spot, operator: Exists}], containers: [`+strings.Join(partial, ",")+`]}}`)
}

// strategicMergeMaps is the strategic merge without JSON, which is its faster way.
func strategicMergeMaps(base, overlay *corev1.PodTemplateSpec) (merged corev1.PodTemplateSpec, err error) {
	original, err := runtime.DefaultUnstructuredConverter.ToUnstructured(base)
	if err != nil {
		return merged, err
	}
	patch, err := runtime.DefaultUnstructuredConverter.ToUnstructured(overlay)
	if err != nil {
		return merged, err
	}
	result, err := strategicpatch.StrategicMergeMapPatch(original, patch, &merged)
	if err != nil {
		return merged, err
	}
	return merged, runtime.DefaultUnstructuredConverter.FromUnstructured(result, &merged)
}

// Every side starts from two structs and ends with one, but for Patch, which starts from JSON.
func BenchmarkMerge(b *testing.B) {
	for _, size := range []struct {
		name                 string
		containers, varsEach int
	}{{"small", 1, 4}, {"large", 5, 20}} {
		base, overlay := benchTemplates(b, size.containers, size.varsEach)
		patch := marshal(b, overlay)
		run := func(name string, merge func() (corev1.PodTemplateSpec, error)) {
			b.Run(size.name+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if _, err := merge(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("Merge", func() (corev1.PodTemplateSpec, error) { return Merge(base, overlay) })
		run("StrategicMergePatch", func() (corev1.PodTemplateSpec, error) { return strategicMerge(&base, &overlay) })
		run("StrategicMergeMapPatch", func() (corev1.PodTemplateSpec, error) { return strategicMergeMaps(&base, &overlay) })
		run("Patch", func() (corev1.PodTemplateSpec, error) { return Patch(base, patch) })
	}
}
