package podtemplate

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// A growthCase has a base and an overlay with n items each. In both, # stands
// for the item's number, from 1 to n, and @ for that number plus n.
type growthCase struct {
	name          string
	in            func(string) string
	base, overlay string
	patchOnly     bool
	last          string // follows the overlay's items
	wantErr       string
}

func podList(field string) func(string) string {
	return func(items string) string { return pod(field + ": [" + items + "]") }
}

func labelsOf(items string) string { return "metadata: {labels: {" + items + "}}" }

var growthCases = []growthCase{
	{name: "containers", in: podList("containers"), base: `{name: c#, image: i}`, overlay: `{name: c#, image: j}`},
	{name: "containers without images", in: podList("containers"), base: `{name: c#}`, overlay: `{name: c#, tty: true}`},
	{name: "renumbered ports", in: ports, base: `{name: p#, containerPort: #}, {containerPort: 9@}`, overlay: `{name: p#, containerPort: @}`},
	{name: "UDP ports", in: ports, base: `{name: p#, containerPort: #, protocol: UDP}`, overlay: `{name: p#, containerPort: #}`},
	{name: "volumes", in: podList("volumes"), base: `{name: v#, emptyDir: {}}`, overlay: `{name: v#, secret: {secretName: s}}`},
	{name: "env vars", in: vars, base: `{name: V#}`, overlay: `{name: V#, value: $(V@)}, {name: V@}`},
	{name: "extended env vars", in: vars, base: `{name: V#}`, overlay: `{name: V#, value: $(V#)x}`},
	{name: "keys", in: labelsOf, base: `k#: a`, overlay: `k#: b`},
	{name: "spread constraints", in: podList("topologySpreadConstraints"),
		base: `{topologyKey: k#, whenUnsatisfiable: DoNotSchedule}`, overlay: `{topologyKey: k#, maxSkew: 2}`},
	{name: "deleted volumes", in: podList("volumes"), base: `{name: v#}`, overlay: `{name: v#, $patch: delete}`, patchOnly: true},
	{name: "deleted ports", in: ports, base: `{containerPort: #}`, overlay: `{containerPort: #, $patch: delete}`, patchOnly: true},
	{name: "deleted tolerations", in: podList("tolerations"), base: `{key: k, value: v#}`, overlay: `{key: k, value: v#, $patch: delete}`, patchOnly: true},
	{name: "deleted keys", in: labelsOf, base: `k#: a`, overlay: `k#: null`, patchOnly: true},
	{name: "mistyped containers", in: podList("containers"), base: `{name: c#, image: i}`, overlay: `{name: c@}`, wantErr: "needs an image"},
	{name: "privileges", in: podList("volumes"), base: `{name: v#, hostPath: {path: /a}}`, overlay: `{name: v#, hostPath: {path: /}}`, wantErr: "may not grant"},
	{name: "clashes", in: podList("containers"), base: `{name: c#, image: i, resources: {limits: {cpu: 1}}}`,
		overlay: `{name: c#, resources: {requests: {cpu: 2}}}`, wantErr: "is above the limit"},
	{name: "an unknown field", in: vars, base: `{name: V#}`, overlay: `{name: V#}`, last: `, {nam: A}`, patchOnly: true, wantErr: "unknown field"},
	{name: "an unclosed quote", in: vars, base: `{name: V#}`, overlay: "\n {name: 'V#'}", last: `, {name: "A}`, patchOnly: true, wantErr: wantSyntax},
}

func repeated(item string, n int) string {
	items := make([]string, n)
	for i := range items {
		numbered := strings.ReplaceAll(item, "#", fmt.Sprint(i+1))
		items[i] = strings.ReplaceAll(numbered, "@", fmt.Sprint(i+1+n))
	}
	return strings.Join(items, ", ")
}

func (c growthCase) verbs() []string {
	if c.patchOnly {
		return []string{"Patch"}
	}
	return []string{"Merge", "Patch"}
}

// call returns a function that merges or patches n items, and checks the outcome.
func (c growthCase) call(t testing.TB, verb string, n int) func() {
	base := template(t, c.in(repeated(c.base, n)))
	patch := []byte(c.in(repeated(c.overlay, n) + c.last))
	verify := func(_ any, err error) {
		if (err != nil) != (c.wantErr != "") || !strings.Contains(fmt.Sprint(err), c.wantErr) {
			t.Fatalf("got the error %v, want %q", err, c.wantErr)
		}
	}
	if verb == "Patch" {
		return func() { verify(Patch(base, patch)) }
	}
	overlay := template(t, string(patch))
	return func() { verify(Merge(base, overlay)) }
}

func BenchmarkGrowth(b *testing.B) {
	for _, c := range growthCases {
		for _, verb := range c.verbs() {
			for _, n := range []int{100, 1000, 10000} {
				b.Run(fmt.Sprintf("%s/%s/%dx", verb, c.name, n/100), func(b *testing.B) {
					call := c.call(b, verb, n)
					var before, after runtime.MemStats
					runtime.ReadMemStats(&before)
					for b.Loop() {
						call()
					}
					runtime.ReadMemStats(&after)
					items := float64(b.N * n)
					b.ReportMetric(float64(b.Elapsed())/items, "ns/item")
					b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/items, "B/item")
				})
			}
		}
	}
}
