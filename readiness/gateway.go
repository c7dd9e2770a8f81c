package readiness

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"
)

// This file holds the rules for the Gateway API.

// passingGatewayReasons explain a False condition that waiting can cure. What an
// object refers to, such as a certificate's Secret, is often created after it.
var passingGatewayReasons = []string{
	"Pending", "NotReconciled", "Waiting", "ListenersNotResolved",
	"InvalidCertificateRef", "InvalidCACertificateRef", "NoValidCACertificate", "BackendNotFound", "TargetNotFound", "RefNotPermitted",
}

// gatewayCondition requires a condition to be True, and tells a refusal from a delay.
func (r *report) gatewayCondition(conditions conditionList, conditionType string) Status {
	s, c := r.requireIn(conditions, conditionType), conditions.find(conditionType)
	if s.Reason != ReasonConditionNotMet || !c.isFalse() {
		return s
	}
	isRefusal := !slices.Contains(passingGatewayReasons, c.Reason)
	if conditionType == "Programmed" { // mostly False while an address or a proxy is on its way
		isRefusal = c.Reason == "Invalid" || c.Reason == "AddressNotUsable"
	}
	if isRefusal {
		return failed(ReasonStalled, s.Message)
	}
	return s
}

// gatewayConditions judges the conditions that all kinds share. They are in the
// order of cause and effect, so that the first one to object is the one to quote.
func (r *report) gatewayConditions(conditions conditionList, required ...string) Status {
	for _, conditionType := range []string{"Conflicted", "PartiallyInvalid"} {
		if c := conditions.find(conditionType); c.isTrue() && r.current(c) {
			return failed(ReasonStalled, c.String())
		}
	}
	for _, conditionType := range []string{"Accepted", "ResolvedRefs", "Programmed"} {
		if conditions.find(conditionType) == nil && !slices.Contains(required, conditionType) {
			continue
		}
		if s := r.gatewayCondition(conditions, conditionType); !s.Ready() {
			return s
		}
	}
	return ready("is accepted")
}

func gatewayClass(r *report) Status { return r.gatewayConditions(r.conditions, "Accepted") }

type gatewayFields struct {
	Status struct {
		Listeners []struct {
			Name       string        `json:"name"`
			Conditions conditionList `json:"conditions"`
		} `json:"listeners"`
	} `json:"status"`
}

// gateway judges a Gateway and its listeners. A Gateway is Programmed as long as one
// of them works, and when none does, they have the cause.
func gateway(r *report, g *gatewayFields) Status {
	own := r.gatewayConditions(r.conditions, "Programmed")
	accepted := r.find("Accepted")
	isRefusedItself := accepted.isFalse() && accepted.Reason != "ListenersNotValid"
	if own.Reason == ReasonNotObserved || isRefusedItself {
		return own
	}
	var found worstStatus
	for _, listener := range g.Status.Listeners {
		s := r.gatewayConditions(listener.Conditions)
		awaitsReference := listener.Conditions.find("ResolvedRefs").isFalse()
		// A listener that is merely pending must not hide why the Gateway is refused.
		if s.State == Failed || awaitsReference || own.Ready() {
			found.add(inPart("listener "+listener.Name, s))
		}
	}
	switch {
	case found.exists && !found.status.Ready():
		return found.status
	case !own.Ready():
		return own
	}
	return ready("is programmed")
}

// parentReference names what a route attaches to, or what a policy affects.
type parentReference struct {
	Group       *string `json:"group"` // empty is the core group, and unset the Gateway API's
	Kind        string  `json:"kind"`
	Namespace   string  `json:"namespace"`
	Name        string  `json:"name"`
	SectionName string  `json:"sectionName"`
	Port        int32   `json:"port"`
}

// withDefaults makes references comparable: some controllers fill in what the spec leaves out.
func (p parentReference) withDefaults(namespace string) parentReference {
	p.Group = cmp.Or(p.Group, ptr.To("gateway.networking.k8s.io"))
	p.Kind = cmp.Or(p.Kind, "Gateway")
	p.Namespace = cmp.Or(p.Namespace, namespace)
	return p
}

// answers reports whether p, from the status, is about wanted, from the spec. A
// controller may report on the parent as a whole, without the section or port.
func (p parentReference) answers(wanted parentReference) bool {
	sameObject := *p.Group == *wanted.Group && p.Kind == wanted.Kind && p.Namespace == wanted.Namespace && p.Name == wanted.Name
	sameSection := p.SectionName == "" || p.SectionName == wanted.SectionName
	samePort := p.Port == 0 || p.Port == wanted.Port
	return sameObject && sameSection && samePort
}

func (p parentReference) String() string {
	name := p.Kind + " " + p.Namespace + "/" + p.Name
	if p.SectionName != "" {
		name += ", section " + p.SectionName
	}
	return name
}

// parentStatus is what one controller reports about one parent of a route, or one ancestor of a policy.
type parentStatus struct {
	ParentRef   parentReference `json:"parentRef"`
	AncestorRef parentReference `json:"ancestorRef"`
	Conditions  conditionList   `json:"conditions"`
}

type attachmentFields struct {
	Metadata struct {
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Spec struct {
		ParentRefs         []parentReference `json:"parentRefs"`
		UseDefaultGateways string            `json:"useDefaultGateways"`
	} `json:"spec"`
	Status struct {
		Parents   []parentStatus `json:"parents"`
		Ancestors []parentStatus `json:"ancestors"`
	} `json:"status"`
}

// gatewayRoute is ready when each parent in the spec has accepted the route. The
// status can lack one, which does not exist, or still have one that was dropped.
func gatewayRoute(r *report, route *attachmentFields) Status {
	namespace := route.Metadata.Namespace
	if len(route.Spec.ParentRefs) == 0 {
		if cmp.Or(route.Spec.UseDefaultGateways, "None") == "None" {
			return ready("has no parent to wait for")
		}
		return r.acceptedBy(route.Status.Parents, namespace)
	}
	var found worstStatus
	for _, wanted := range route.Spec.ParentRefs {
		wanted = wanted.withDefaults(namespace)
		var answers []parentStatus
		for _, parent := range route.Status.Parents {
			if parent.ParentRef.withDefaults(namespace).answers(wanted) {
				answers = append(answers, parent)
			}
		}
		if len(answers) == 0 {
			found.add(Waiting(ReasonPending, wanted.String()+" has not accepted it yet"))
			continue
		}
		found.add(r.acceptedBy(answers, namespace))
	}
	return found.status
}

func gatewayPolicy(r *report, policy *attachmentFields) Status {
	return r.acceptedBy(policy.Status.Ancestors, policy.Metadata.Namespace)
}

// acceptedBy is ready when all parents have accepted the object. It skips an outdated entry where
// there is a current one, since a controller that has been replaced leaves its own behind for good.
func (r *report) acceptedBy(parents []parentStatus, namespace string) Status {
	if len(parents) == 0 {
		return Waiting(ReasonPending, "no Gateway has accepted it yet")
	}
	var found worstStatus
	for _, parent := range parents {
		if s := r.gatewayConditions(parent.Conditions, "Accepted"); s.Reason != ReasonNotObserved {
			name := cmp.Or(parent.ParentRef, parent.AncestorRef).withDefaults(namespace)
			found.add(inPart(name.String(), s))
		}
	}
	if !found.exists {
		return notObserved()
	}
	return found.status
}
