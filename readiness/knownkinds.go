package readiness

import "strings"

// A kindsRow gives the rule for some kinds of an API group, with spaces between them.
type kindsRow struct {
	group, kinds string
	rule         rule
}

// knownKinds holds the custom resources that operators commonly create, by API
// group and kind. A nil rule is for a kind that has nothing to report. For typed
// objects to be recognised, a new group also needs a row in kube's packageGroups.
var knownKinds = byGroupAndKind([]kindsRow{
	{"gateway.networking.k8s.io", "GatewayClass", reported(gatewayClass)},
	{"gateway.networking.k8s.io", "Gateway ListenerSet", withFields(gateway)},
	{"gateway.networking.k8s.io", "HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute", withFields(gatewayRoute)},
	{"gateway.networking.k8s.io", "BackendTLSPolicy", withFields(gatewayPolicy)},
	{"gateway.networking.k8s.io", "ReferenceGrant", nil},
	{"gateway.networking.x-k8s.io", "XListenerSet", withFields(gateway)},
	{"gateway.networking.x-k8s.io", "XBackendTrafficPolicy", withFields(gatewayPolicy)},
	{"monitoring.coreos.com", "Prometheus PrometheusAgent Alertmanager ThanosRuler", reported(monitoringWorkload)},
	{"monitoring.coreos.com", "ServiceMonitor PodMonitor Probe ScrapeConfig PrometheusRule AlertmanagerConfig", withFields(monitoringConfig)},
	{"route.openshift.io", "Route", withFields(openShiftRoute)},
	{"networking.istio.io", "VirtualService DestinationRule Gateway ServiceEntry Sidecar EnvoyFilter ProxyConfig WorkloadEntry WorkloadGroup", withFields(istioConfig)},
	{"security.istio.io", "AuthorizationPolicy PeerAuthentication RequestAuthentication", withFields(istioConfig)},
	{"telemetry.istio.io", "Telemetry", withFields(istioConfig)},
	{"extensions.istio.io", "WasmPlugin", withFields(istioConfig)},
	{"snapshot.storage.k8s.io", "VolumeSnapshot VolumeSnapshotContent", withFields(volumeSnapshot)},
	{"snapshot.storage.k8s.io", "VolumeSnapshotClass", nil},
	{"groupsnapshot.storage.k8s.io", "VolumeGroupSnapshot VolumeGroupSnapshotContent", withFields(volumeSnapshot)},
	{"groupsnapshot.storage.k8s.io", "VolumeGroupSnapshotClass", nil},
	{"autoscaling.k8s.io", "VerticalPodAutoscaler", reported(verticalAutoscaler)},
	{"autoscaling.k8s.io", "VerticalPodAutoscalerCheckpoint", nil},
})

func byGroupAndKind(rows []kindsRow) map[string]map[string]rule {
	groups := map[string]map[string]rule{}
	for _, row := range rows {
		if groups[row.group] == nil {
			groups[row.group] = map[string]rule{}
		}
		for kind := range strings.FieldsSeq(row.kinds) {
			groups[row.group][kind] = row.rule
		}
	}
	return groups
}

// withFields makes a rule of a function that also needs the fields that T declares.
func withFields[T any](judge func(*report, *T) Status) rule {
	return reported(func(r *report) Status {
		fields, err := fromContent[T](r.content)
		if err != nil {
			return malformed(err)
		}
		return judge(r, fields)
	})
}

// monitoringWorkload judges what the Prometheus operator runs as pods.
func monitoringWorkload(r *report) Status {
	if s, ok := r.pausedBySpec(); ok {
		return s
	}
	if c := r.find("Reconciled"); c.isFalse() && r.current(c) {
		return failed(ReasonStalled, c.String())
	}
	if s := r.require("Available"); !s.Ready() {
		return s
	}
	if s := r.require("Reconciled"); !s.Ready() && r.find("Reconciled") != nil {
		return s
	}
	// Available is also True between two steps of a rollout, when all pods are up.
	existing, _ := wholeNumber(r.status["replicas"])
	updated, isCounted := wholeNumber(r.status["updatedReplicas"])
	if isCounted && updated < existing {
		return Waiting(ReasonRollingOut, count(int32(updated), int32(existing), "pods updated"))
	}
	return ready("condition Available is True")
}

type monitoringConfigFields struct {
	Status struct {
		Bindings []struct {
			Resource   string        `json:"resource"`
			Namespace  string        `json:"namespace"`
			Name       string        `json:"name"`
			Conditions conditionList `json:"conditions"`
		} `json:"bindings"`
	} `json:"status"`
}

// monitoringConfig is ready unless a workload has refused the object. Most releases of the Prometheus
// operator write no status, and no release does unless a workload selects the object.
func monitoringConfig(r *report, config *monitoringConfigFields) Status {
	var found worstStatus
	found.add(ready("exists"))
	for _, binding := range config.Status.Bindings {
		switch c := binding.Conditions.find("Accepted"); {
		case c.isFalse() && r.current(c):
			found.add(inPart(binding.Resource+" "+binding.Namespace+"/"+binding.Name, failed(ReasonStalled, c.String())))
		case c.isFalse():
			found.add(notObserved())
		}
	}
	return found.status
}

type openShiftRouteFields struct {
	Status struct {
		Ingress []struct {
			Host       string        `json:"host"`
			RouterName string        `json:"routerName"`
			Conditions conditionList `json:"conditions"`
		} `json:"ingress"`
	} `json:"status"`
}

// openShiftRoute needs only one router to admit the Route: then it is served,
// whatever another shard makes of it.
func openShiftRoute(_ *report, route *openShiftRouteFields) Status {
	var found worstStatus
	found.add(Waiting(ReasonPending, "no router has admitted it yet"))
	for _, ingress := range route.Status.Ingress {
		switch c := ingress.Conditions.find("Admitted"); {
		case c.isTrue():
			return addressed(ingress.Host)
		case c.isFalse():
			found.add(inPart("router "+ingress.RouterName, failed(ReasonStalled, c.String())))
		}
	}
	return found.status
}

type istioConfigFields struct {
	Status struct {
		ValidationMessages []struct {
			Level any `json:"level"` // the name or the number of a protobuf enum
			Type  struct {
				Code string `json:"code"`
				Name string `json:"name"`
			} `json:"type"`
		} `json:"validationMessages"`
	} `json:"status"`
}

// istioConfig is ready unless its status has an error or a False condition. istiod
// writes a status only where a feature asks for it.
func istioConfig(r *report, config *istioConfigFields) Status {
	const errorLevel = 3
	var found worstStatus
	found.add(ready("exists"))
	for _, message := range config.Status.ValidationMessages {
		name, _ := message.Level.(string)
		number, _ := wholeNumber(message.Level)
		if strings.EqualFold(name, "ERROR") || number == errorLevel {
			s := failed(ReasonStalled, detailed("Istio's analysis found an error", message.Type.Code, message.Type.Name))
			if message.Type.Code == "IST0101" { // what it refers to is yet to be created
				s.State, s.Reason = Progressing, ReasonPending
			}
			found.add(s)
		}
	}
	for _, conditionType := range []string{"Reconciled", "Healthy"} {
		if c := r.find(conditionType); c.isFalse() {
			// The message is left out, as it counts the proxies that are up to date.
			found.add(Waiting(ReasonConditionNotMet, detailed("condition "+c.Type+" is False", c.Reason)))
		}
	}
	if !found.status.Ready() && r.outdated() {
		return notObserved()
	}
	return found.status
}

type volumeSnapshotFields struct {
	Status struct {
		ReadyToUse bool `json:"readyToUse"`
		Error      *struct {
			Message string `json:"message"`
		} `json:"error"`
	} `json:"status"`
}

func volumeSnapshot(_ *report, snapshot *volumeSnapshotFields) Status {
	switch status := snapshot.Status; {
	case status.ReadyToUse:
		return ready("is ready to use")
	case status.Error != nil:
		// The snapshot controller tries again, and clears the error.
		return Waiting(ReasonPending, detailed("cannot be taken yet", status.Error.Message))
	}
	return Waiting(ReasonPending, "is not ready to use yet")
}
