package readiness

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The scheduler writes "0/5 nodes are available: 2 Insufficient cpu, 3 node(s) had
// untolerated taint(s). preemption: ...". The counts change as nodes come and go.
var (
	nodeTotal      = regexp.MustCompile(`^0/\d+ nodes are available[:.]? ?`)
	nodeCount      = regexp.MustCompile(`(^|, )\d+ `)
	afterthoughts  = regexp.MustCompile(`(\. |\.$|,? ?preemption: ).*`)
	unboundVerdict = "pod has unbound immediate PersistentVolumeClaims"
)

func unschedulable(p *corev1.Pod, scheduled corev1.PodCondition) trouble {
	t := trouble{traits: traits{weight: obstacle}, reason: ReasonUnschedulable}
	if scheduled.Reason == corev1.PodReasonSchedulingGated && len(p.Spec.SchedulingGates) > 0 {
		t.cause = "cannot be scheduled: it has the scheduling gate " + p.Spec.SchedulingGates[0].Name
		return t
	}
	why := afterthoughts.ReplaceAllString(nodeTotal.ReplaceAllString(scheduled.Message, ""), "")
	lacks := slices.DeleteFunc(nodeCount.Split(why, -1), func(lack string) bool { return lack == "" })
	slices.Sort(lacks)
	why = strings.Join(lacks, ", ")
	if claims := claimsOf(p); len(claims) > 0 && strings.Contains(why, unboundVerdict) {
		why, t.vague = notBound(claims), true
	}
	t.cause = detailed("cannot be scheduled", why)
	return t
}

func claimsOf(p *corev1.Pod) []string {
	var claims []string
	for _, volume := range p.Spec.Volumes {
		switch {
		case volume.PersistentVolumeClaim != nil:
			claims = append(claims, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			claims = append(claims, p.Name+"-"+volume.Name)
		}
	}
	slices.Sort(claims)
	return slices.Compact(claims)
}

func notBound(claims []string) string {
	if len(claims) == 1 {
		return "claim " + strconv.Quote(claims[0]) + " is not bound"
	}
	return `one of the claims "` + strings.Join(claims, `", "`) + `" is not bound`
}

var missingStorageClass = regexp.MustCompile(`^storageclass\.storage\.k8s\.io ("[^"]*") not found`)

// unboundClaim tells from the events which of a pod's claims has no volume, and
// why. Reading the claims themselves would take another right.
func (e *inspector) unboundClaim(ctx context.Context, p *corev1.Pod) trouble {
	claims := claimsOf(p)
	if len(claims) == 0 {
		return trouble{}
	}
	events, _ := e.events(ctx, p.Namespace, client.MatchingFields{"involvedObject.kind": "PersistentVolumeClaim"})
	for _, claim := range claims {
		own := slices.DeleteFunc(slices.Clone(events), func(event corev1.Event) bool { return event.InvolvedObject.Name != claim })
		if why := whyUnbound(own); why != "" {
			// An ephemeral volume's claim is named after its pod.
			name := claim
			if volume, ok := strings.CutPrefix(claim, p.Name+"-"); ok && p.GenerateName != "" {
				name = p.GenerateName + "*-" + volume
			}
			return trouble{traits: traits{weight: obstacle}, reason: ReasonUnschedulable, cause: detailed("cannot be scheduled", notBound([]string{name}), why)}
		}
	}
	return trouble{}
}

// whyUnbound returns why a claim has no volume, from its events, latest first. A provisioner
// that keeps failing posts several kinds by turns, so the most telling one is chosen.
func whyUnbound(events []corev1.Event) string {
	why := ""
	for _, event := range events {
		class := missingStorageClass.FindStringSubmatch(event.Message)
		switch {
		case event.InvolvedObject.UID != events[0].InvolvedObject.UID:
			// It is about an earlier claim of this name.
		case event.Reason == "ProvisioningSucceeded":
			return ""
		case class != nil && why == "":
			return "StorageClass " + class[1] + " does not exist"
		case event.Reason == "ProvisioningFailed" && class == nil:
			return "its provisioner fails; see the claim's events"
		case event.Reason == "FailedBinding" && why == "":
			return "no volume fits, and it has no StorageClass"
		case event.Reason == "ExternalProvisioning":
			why = "its provisioner has not made a volume yet"
		}
	}
	return why
}
