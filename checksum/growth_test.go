package checksum_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
)

// secretsByName is a reader that costs next to nothing, as a cache does.
type secretsByName struct {
	client.Reader
	secrets map[string]*corev1.Secret
}

func (r secretsByName) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	found, ok := r.secrets[key.Name]
	if !ok {
		return apierrors.NewNotFound(corev1.Resource("secrets"), key.Name)
	}
	*obj.(*corev1.Secret) = *found
	return nil
}

// In a spec, what stands between < and > is repeated with each number for #.
// The Secrets s# exist, and so does the Secret all with the keys k#.
var growthCases = []struct {
	name, spec string
	option     func(number string) checksum.Option
	missing    bool
}{
	{name: "containers", spec: `containers: [<{envFrom: [{secretRef: {name: s#}}]}>]`},
	{name: "env vars", spec: `containers: [{env: [<{valueFrom: {secretKeyRef: {name: all, key: k#}}}>]}]`},
	{name: "mounted volumes", spec: "containers: [{volumeMounts: [<{name: v#}>]}]\nvolumes: [<{name: v#, secret: {secretName: s#}}>]"},
	{name: "unmounted volumes", spec: `volumes: [<{name: v#, secret: {secretName: s#}}>]`},
	{name: "keys", spec: `containers: [{envFrom: [{secretRef: {name: all}}]}]`},
	{name: "excluded keys", spec: `containers: [{envFrom: [{secretRef: {name: all}}]}]`,
		option: func(number string) checksum.Option { return checksum.ExcludeSecret("all", "k"+number) }},
	{name: "optional objects", spec: `containers: [{envFrom: [<{secretRef: {name: x#}}>]}]`,
		option: func(number string) checksum.Option { return checksum.OptionalSecret("x" + number) }},
	{name: "missing objects", spec: `containers: [{envFrom: [<{secretRef: {name: x#}}>]}]`, missing: true},
	{name: "missing keys", spec: `containers: [{env: [<{valueFrom: {secretKeyRef: {name: all, key: x#}}}>]}]`, missing: true},
}

func expanded(spec string, n int) string {
	before, rest, found := strings.Cut(spec, "<")
	if !found {
		return spec
	}
	item, after, _ := strings.Cut(rest, ">")
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
	}
	return before + strings.Join(items, ", ") + expanded(after, n)
}

func BenchmarkGrowth(b *testing.B) {
	for _, c := range growthCases {
		for _, n := range []int{100, 1000, 10000} {
			b.Run(fmt.Sprintf("Stamp/%s/%dx", c.name, n/100), func(b *testing.B) {
				all, app := secret("all"), owner("web")
				reader := secretsByName{secrets: map[string]*corev1.Secret{"all": all}}
				opts := options{checksum.Track(&checksum.Tracker{}, app)}
				for i := range n {
					number := fmt.Sprint(i)
					all.Data["k"+number] = []byte("value")
					reader.secrets["s"+number] = secret("s"+number, "k=value")
					if c.option != nil {
						opts = append(opts, c.option(number))
					}
				}
				template := pod(b, expanded(c.spec, n))

				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				for b.Loop() {
					app.Generation++ // a new pass, so that the tracker replaces the inputs
					err := checksum.Stamp(b.Context(), reader, shop, template, opts...)
					if !c.missing {
						must(b, err)
					} else if !errors.As(err, new(*checksum.MissingError)) || err.Error() == "" {
						b.Fatalf("got %v, want a MissingError", err)
					}
				}
				runtime.ReadMemStats(&after)
				items := float64(b.N * n)
				b.ReportMetric(float64(b.Elapsed())/items, "ns/item")
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/items, "B/item")
			})
		}
	}
}
