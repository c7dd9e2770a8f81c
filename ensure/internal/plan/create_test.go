package plan_test

import (
	"cmp"
	"testing"
)

func TestReplacement(t *testing.T) {
	const scalesClaimsAway = `volumeClaimTemplates: [{metadata: {name: a}}], persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}`
	type facts struct{ Inherits, HasPods, KeepsPods, IsUnsafe bool }
	for _, tc := range []struct {
		row
		probe string // if it is not the result
		facts facts
	}{
		{facts: facts{Inherits: true, HasPods: true}, row: row{
			name: "it inherits replicas and ignored fields", kind: deployment, ignore: []string{"spec.template.spec.hostname"},
			history: []step{applied(pod(`hostname: a`)), patchedBy("editor", `spec: {replicas: 3, paused: true}`)},
			desired: pod(`hostname: b, subdomain: b`), result: `spec: {replicas: 3, template: {spec: {hostname: a, subdomain: b}}}`,
		}},
		{facts: facts{Inherits: true, KeepsPods: true}, row: row{
			name: "it gets the replicas from before we scaled down", kind: statefulSet,
			history: []step{applied(`spec: {` + scalesClaimsAway + `}`), patchedBy(manager, `{metadata: {annotations: {workloadkit/deleting: "3"}}, spec: {replicas: 0}}`)},
			desired: `spec: {` + scalesClaimsAway + `}`, result: `spec: {replicas: 3, ` + scalesClaimsAway + `}`,
		}},
		{probe: `spec: {type: NodePort, ports: [{port: 2}]}`, row: row{
			name: "a Service is tried without the port that the old one holds, and gets a new address", kind: service,
			history: []step{applied(`spec: {type: NodePort, ports: [{port: 1, nodePort: 30000}]}`), defaulted(`spec: {clusterIP: 192.0.2.1}`)},
			desired: `spec: {type: NodePort, ports: [{port: 2, nodePort: 30000}]}`, result: `spec: {type: NodePort, ports: [{port: 2, nodePort: 30000}]}`,
		}},
		{facts: facts{IsUnsafe: true}, row: row{
			name: "its address may be taken", kind: service, history: []step{applied(`spec: {clusterIP: 192.0.2.1}`)},
			desired: `spec: {clusterIP: 192.0.2.2}`, result: `spec: {clusterIP: 192.0.2.2}`,
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			h := newHistory(t, tc.row)
			r := h.decide(tc.desired).Replacement()
			equal(t, "facts", tc.facts, facts{r.Inherits, r.HasPods, r.KeepsPods, r.Unsafe != ""})
			equal(t, "content", content(h.object(tc.result)), content(h.object(r.Content.JSON())))
			equal(t, "probe", content(h.object(cmp.Or(tc.probe, tc.result))), content(h.object(r.Probe.JSON())))

			later, err := h.intent(tc.desired).Create(h.live)
			must(t, err)
			equal(t, "a create from the saved object", r.Content.JSON(), later.JSON())
		})
	}
}
