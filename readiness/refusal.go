package readiness

import "regexp"

// failedCreate is the reason that controllers give, in conditions and in events,
// when the server refuses a pod.
const failedCreate = "FailedCreate"

// refusalPreamble matches what controllers and the event recorder put before the
// server's words. refusedPodName matches the name of the pod, new at each attempt.
var (
	refusalPreamble = regexp.MustCompile(`^(\(combined from similar events\): )?(Error creating: |[Cc]reate .*? failed error: )?`)
	refusedPodName  = regexp.MustCompile(`^(pods|Pod) "[^"]*" is `)
)

func refused(message string) Status {
	message = refusalPreamble.ReplaceAllString(message, "")
	return Waiting(ReasonPodsRefused, detailed("cannot create pods", refusedPodName.ReplaceAllString(message, "")))
}

// lastingRefusal matches the server's words for a pod that admission or
// validation rejects. passingRefusal matches the exceptions, where a later
// attempt may succeed: a full quota, and what is created along with a workload.
var (
	lastingRefusal = regexp.MustCompile(`is forbidden: |is invalid: |denied (the )?request`)
	passingRefusal = regexp.MustCompile(`exceeded quota|status unknown for quota|error looking up service account|not yet ready to handle request`)
)

// currentRefusal is refused for a message that is known to concern the newest
// revision, and so can show that the rollout will not succeed.
func currentRefusal(message string) Status {
	s := refused(message)
	if lastingRefusal.MatchString(message) && !passingRefusal.MatchString(message) {
		s.State = Failed
	}
	return s
}
