package readiness_test

import (
	"strings"
	"testing"

	"github.com/workloadkit/workloadkit/readiness"
)

// checkKinds runs the same rows for several kinds of one API version.
func checkKinds(t *testing.T, apiVersion, kinds string, rows []judged) {
	t.Helper()
	for kind := range strings.FieldsSeq(kinds) {
		checkAll(t, readiness.Of, apiVersion+" "+kind, rows)
	}
}

func TestOfGatewayAPI(t *testing.T) {
	const (
		api        = "gateway.networking.k8s.io/v1"
		accepted   = `{type: Accepted, status: "True", observedGeneration: 2}`
		outdated   = `{type: Accepted, status: "True", observedGeneration: 1}`
		programmed = accepted + `, {type: Programmed, status: "True", observedGeneration: 2}`
		invalid    = `{type: Programmed, status: "False", reason: Invalid}`
	)
	checkKinds(t, api, "ReferenceGrant", []judged{{"as it is", ``, ready("exists")}})
	checkKinds(t, api, "GatewayClass", []judged{
		{"new", withConditions(`{type: Accepted, status: Unknown, reason: Pending}`), unmet("condition Accepted is Unknown: Pending")},
		{"accepted", withConditions(accepted), ready("is accepted")},
		{"refused", withConditions(`{type: Accepted, status: "False", reason: InvalidParameters}`), stalled("condition Accepted is False: InvalidParameters")},
	})

	listening := func(own, listener string) string {
		return `status: {conditions: [` + own + `], listeners: [{name: http, conditions: []}, {name: tls, conditions: [` + listener + `]}]}`
	}
	checkKinds(t, api, "Gateway ListenerSet", []judged{
		{"only accepted", withConditions(accepted), unmet("has no Programmed condition yet")},
		{"programmed", listening(programmed, programmed+`, {type: Conflicted, status: "False"}`), ready("is programmed")},
		{"of an older generation", listening(outdated, invalid), notObserved},
		{"without an address", withConditions(`{type: Programmed, status: "False", reason: AddressNotAssigned}`), unmet("condition Programmed is False: AddressNotAssigned")},
		{"invalid", listening(invalid, `{type: Programmed, status: "False", reason: Pending}`), stalled("condition Programmed is False: Invalid")},
		{"refused, and awaiting a certificate", listening(`{type: Accepted, status: "False", reason: InvalidParameters}`, `{type: ResolvedRefs, status: "False", reason: InvalidCertificateRef}`), stalled("condition Accepted is False: InvalidParameters")},
		{"with a conflict", listening(programmed, `{type: Conflicted, status: "True", reason: HostnameConflict}`), stalled("listener tls: condition Conflicted is True: HostnameConflict")},
		{"awaiting a certificate", listening(invalid, invalid+`, {type: ResolvedRefs, status: "False", reason: InvalidCertificateRef}`), unmet("listener tls: condition ResolvedRefs is False: InvalidCertificateRef")},
	})

	route := func(refs string, parents ...string) string {
		return `spec: {parentRefs: [` + refs + `]}, status: {parents: [` + strings.Join(parents, ", ") + `]}`
	}
	by := func(ref, conditions string) string {
		return `{parentRef: ` + ref + `, conditions: [` + conditions + `]}`
	}
	const edge, refusal = `{name: edge}`, `{type: Accepted, status: "False", reason: NotAllowedByListeners}`
	checkKinds(t, api, "HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute", []judged{
		{"new", route(edge), pending("Gateway shop/edge has not accepted it yet")},
		{"accepted", route(edge, by(edge, accepted)), ready("is accepted")},
		{"accepted, with defaults filled in", route(edge, by(`{group: gateway.networking.k8s.io, kind: Gateway, namespace: shop, name: edge}`, accepted)), ready("is accepted")},
		{"accepted by one of two", route(edge+`, {name: edge, namespace: infra}`, by(edge, accepted)), pending("Gateway infra/edge has not accepted it yet")},
		{"accepted by another section", route(`{name: edge, sectionName: tls}`, by(`{name: edge, sectionName: http}`, accepted)), pending("Gateway shop/edge, section tls has not accepted it yet")},
		{"accepted at an older generation", route(edge, by(edge, outdated)), notObserved},
		{"with a former controller's entry", route(edge, by(edge, outdated), by(edge, accepted)), ready("is accepted")},
		{"refused by a former parent", route(edge, by(`{name: old}`, refusal), by(edge, accepted)), ready("is accepted")},
		{"refused", route(edge, by(edge, refusal)), stalled("Gateway shop/edge: condition Accepted is False: NotAllowedByListeners")},
		{"without its backend", route(edge, by(edge, accepted+`, {type: ResolvedRefs, status: "False", reason: BackendNotFound}`)), unmet("Gateway shop/edge: condition ResolvedRefs is False: BackendNotFound")},
		{"fallen back", route(edge, by(edge, outdated+`, {type: PartiallyInvalid, status: "True", observedGeneration: 2}`)), stalled("Gateway shop/edge: condition PartiallyInvalid is True")},
		{"without parents", ``, ready("has no parent to wait for")},
		{"for the default Gateways", `spec: {useDefaultGateways: All}`, pending("no Gateway has accepted it yet")},
	})

	policies := []judged{
		{"new", ``, pending("no Gateway has accepted it yet")},
		{"accepted", `status: {ancestors: [{ancestorRef: {name: edge}, conditions: [` + accepted + `]}]}`, ready("is accepted")},
		{"in conflict", `status: {ancestors: [{ancestorRef: {name: edge}, conditions: [{type: Accepted, status: "False", reason: Conflicted}]}]}`, stalled("Gateway shop/edge: condition Accepted is False: Conflicted")},
	}
	checkKinds(t, api, "BackendTLSPolicy", policies)
	checkKinds(t, "gateway.networking.x-k8s.io/v1alpha1", "XBackendTrafficPolicy", policies)
}

func TestOfPrometheusOperator(t *testing.T) {
	const api, available = "monitoring.coreos.com/v1", `{type: Available, status: "True"}`
	checkKinds(t, api, "Prometheus PrometheusAgent Alertmanager ThanosRuler", []judged{
		{"new", ``, unmet("has no Available condition yet")},
		{"available", withConditions(available + `, {type: Reconciled, status: "True"}`), ready("condition Available is True")},
		{"partly available", withConditions(`{type: Available, status: Degraded, reason: SomePodsNotReady}`), unmet("condition Available is Degraded: SomePodsNotReady")},
		{"not reconciled", withConditions(available + `, {type: Reconciled, status: "False", message: bad retention}`), stalled("condition Reconciled is False: bad retention")},
		{"reconciled earlier", withConditions(available + `, {type: Reconciled, status: "False", observedGeneration: 1}`), notObserved},
		{"rolling out", `status: {replicas: 2, updatedReplicas: 1, conditions: [` + available + `]}`, waiting(readiness.ReasonRollingOut, "1 of 2 pods updated")},
		{"paused", `spec: {paused: true}`, onHold("is paused by spec.paused")},
	})
	bound := func(accepted string) string {
		return `status: {bindings: [{resource: prometheuses, namespace: ops, name: main, conditions: [{type: Accepted, ` + accepted + `}]}]}`
	}
	checkKinds(t, api, "ServiceMonitor PodMonitor Probe ScrapeConfig PrometheusRule AlertmanagerConfig", []judged{
		{"with no status", ``, ready("exists")},
		{"accepted", bound(`status: "True"`), ready("exists")},
		{"refused", bound(`status: "False", message: bad relabeling`), stalled("prometheuses ops/main: condition Accepted is False: bad relabeling")},
		{"refused earlier", bound(`status: "False", observedGeneration: 1`), notObserved},
	})
}

func TestOfOpenShiftRoute(t *testing.T) {
	const refusal = `{routerName: inner, conditions: [{type: Admitted, status: "False", reason: HostAlreadyClaimed}]}`
	checkKinds(t, "route.openshift.io/v1", "Route", []judged{
		{"new", `status: {ingress: [{routerName: inner}]}`, pending("no router has admitted it yet")},
		{"refused", `status: {ingress: [` + refusal + `]}`, stalled("router inner: condition Admitted is False: HostAlreadyClaimed")},
		{"admitted by one", `status: {ingress: [` + refusal + `, {host: shop.example, conditions: [{type: Admitted, status: "True"}]}]}`, ready("has the address shop.example")},
	})
}

func TestOfIstio(t *testing.T) {
	analysed := func(generation, level string) string {
		return `status: {observedGeneration: "` + generation + `", validationMessages: [{level: ` + level + `, type: {code: IST0106}}]}`
	}
	rows := []judged{
		{"with no status", ``, ready("exists")},
		{"with an old warning", analysed("1", "WARNING"), ready("exists")},
		{"with an error", analysed("2", "ERROR"), stalled("Istio's analysis found an error: IST0106")},
		{"with an error as a number", analysed("2", "3"), stalled("Istio's analysis found an error: IST0106")},
		{"with a reference to what is yet to come", `status: {validationMessages: [{level: ERROR, type: {code: IST0101}}]}`, pending("Istio's analysis found an error: IST0101")},
		{"with an old error", analysed("1", "ERROR"), notObserved},
		{"being distributed", withConditions(`{type: Reconciled, status: "False", message: 1/2 proxies, observedGeneration: "2"}`), unmet("condition Reconciled is False")},
	}
	checkKinds(t, "networking.istio.io/v1", "VirtualService DestinationRule Gateway ServiceEntry Sidecar EnvoyFilter ProxyConfig WorkloadEntry WorkloadGroup", rows)
	checkKinds(t, "security.istio.io/v1", "AuthorizationPolicy PeerAuthentication RequestAuthentication", rows)
	checkKinds(t, "telemetry.istio.io/v1", "Telemetry", rows)
	checkKinds(t, "extensions.istio.io/v1alpha1", "WasmPlugin", rows)
}

func TestOfVolumeSnapshots(t *testing.T) {
	rows := []judged{
		{"new", ``, pending("is not ready to use yet")},
		{"taken", `status: {readyToUse: true}`, ready("is ready to use")},
		{"failing", `status: {readyToUse: false, error: {message: no such class, time: "2026-01-01T10:00:00Z"}}`, pending("cannot be taken yet: no such class")},
		{"malformed", `status: {readyToUse: soon}`, waiting(readiness.ReasonUnknown, "does not have the expected shape: unrecognized type: bool")},
	}
	checkKinds(t, "snapshot.storage.k8s.io/v1", "VolumeSnapshot VolumeSnapshotContent", rows)
	checkKinds(t, "groupsnapshot.storage.k8s.io/v1beta1", "VolumeGroupSnapshot VolumeGroupSnapshotContent", rows)
	checkKinds(t, "snapshot.storage.k8s.io/v1", "VolumeSnapshotClass", []judged{{"as it is", ``, ready("exists")}})
}

func TestOfAutoscalers(t *testing.T) {
	checkKinds(t, "autoscaling/v2", "HorizontalPodAutoscaler", []judged{
		{"new", ``, ready("exists")},
		{"without metrics", withConditions(`{type: AbleToScale, status: "True"}, {type: ScalingActive, status: "False", reason: FailedGetResourceMetric}`), ready("exists")},
		{"without a target", withConditions(`{type: AbleToScale, status: "False", reason: FailedGetScale, message: not found}`), unmet("condition AbleToScale is False: FailedGetScale: not found")},
		{"with a rival", withConditions(`{type: ScalingActive, status: "False", reason: AmbiguousSelector}`), unmet("condition ScalingActive is False: AmbiguousSelector")},
	})
	const annotation = "autoscaling.alpha.kubernetes.io/conditions"
	annotated := func(value string) string { return `metadata: {annotations: {` + annotation + `: '` + value + `'}}` }
	checkKinds(t, "autoscaling/v1", "HorizontalPodAutoscaler", []judged{
		{"able", annotated(`[{"type":"AbleToScale","status":"True"}]`), ready("exists")},
		{"unable", annotated(`[{"type":"AbleToScale","status":"False","reason":"FailedGetScale"}]`), unmet("condition AbleToScale is False: FailedGetScale")},
		{"cut short", annotated(`[`), waiting(readiness.ReasonUnknown, "does not have the expected shape: annotation "+annotation+": unexpected end of JSON input")},
	})
	checkKinds(t, "autoscaling.k8s.io/v1", "VerticalPodAutoscaler", []judged{
		{"without pods", withConditions(`{type: RecommendationProvided, status: "False"}, {type: NoPodsMatched, status: "True"}`), ready("exists")},
		{"unsupported", withConditions(`{type: ConfigUnsupported, status: "True", message: no target}`), stalled("condition ConfigUnsupported is True: no target")},
		{"before its target", withConditions(`{type: ConfigUnsupported, status: "True", message: "Cannot read targetRef. Reason: Deployment shop/web does not exist"}`),
			unmet("condition ConfigUnsupported is True: Cannot read targetRef. Reason: Deployment shop/web does not exist")},
		{"unsupported earlier", withConditions(`{type: ConfigUnsupported, status: "True", observedGeneration: 1}`), notObserved},
	})
}
