package owner

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/readiness"
)

// Several sets, of one controller or of several, may report on one owner. So the message of Reconciling
// or Stalled ends in the names of those that are not ready. The conditions are the first one's.
type reporters []string

const (
	signature = " (reported by "
	// awaited is the message while the first has yet to give its own.
	awaited = "waits for another set's report"
	// awaitedFor is longer than a set that is not ready takes to report again, if it is still in use.
	awaitedFor = 6 * time.Minute
	// maxSigned leaves room for the names in the 32 KiB of a message.
	maxSigned = 30_000
)

// reporterName has no comma, space or parenthesis.
func reporterName(manager, set string) string {
	return strings.TrimSuffix(url.PathEscape(manager)+"/"+url.PathEscape(set), "/")
}

func (r reporters) first() string {
	if len(r) == 0 {
		return ""
	}
	return r[0]
}

func (r reporters) sign(message string) string {
	return strings.TrimSpace(strings.ToValidUTF8(message[:min(len(message), maxSigned)], "") + signature + strings.Join(r, ", ") + ")")
}

// reporters returns those that the owner names.
func (s *Status) reporters() reporters {
	abnormal := s.abnormal()
	if abnormal == nil {
		return nil
	}
	message := " " + abnormal.Message
	start := strings.LastIndex(message, signature)
	if start < 0 || !strings.HasSuffix(message, ")") {
		return nil
	}
	return strings.Split(message[start+len(signature):len(message)-1], ", ")
}

// share returns what the conditions are to say, given this set's status, and who is not ready.
func (s *Status) share(own readiness.Status) (readiness.Status, reporters) {
	if own.Ready() {
		s.readyMessage = s.owner.Hash().Text(own.Message)
	}
	stored, ready := s.reporters(), meta.FindStatusCondition(*s.conditions, conditionReady)
	others := slices.DeleteFunc(slices.Clone(stored), func(name string) bool { return name == s.reporter })
	if len(others) == 0 || ready == nil {
		return s.keepReadyMessage(own, ready), reporters{s.reporter}
	}
	abnormal := s.abnormal()
	isTheirs := stored.first() != s.reporter && s.isCurrent(abnormal) && ready.Status != metav1.ConditionTrue
	theirs := readiness.Waiting(ready.Reason, ready.Message)
	if abnormal.Type == conditionStalled {
		theirs.State = readiness.Failed
	}
	switch isWorse := ready.Message == awaited || own.State == readiness.Failed && theirs.State != readiness.Failed; {
	case !own.Ready() && (!isTheirs || isWorse):
		return own, append(reporters{s.reporter}, others...)
	case !own.Ready() && slices.Contains(stored, s.reporter):
		return theirs, stored
	case !own.Ready():
		return theirs, append(others, s.reporter)
	case !isTheirs:
		return readiness.Waiting(readiness.ReasonPending, awaited), others
	case ready.Message == awaited && time.Since(abnormal.LastTransitionTime.Time) > awaitedFor:
		return own, nil
	}
	return theirs, others
}

// keepReadyMessage leaves another set's words for being ready, unless this set's own have changed.
func (s *Status) keepReadyMessage(own readiness.Status, stored *metav1.Condition) readiness.Status {
	if own.Ready() && stored != nil && stored.Status == metav1.ConditionTrue && s.owner.memory.readyMessages.Get(s.key()) == s.readyMessage {
		own.Reason, own.Message = stored.Reason, stored.Message
	}
	return own
}

func (s *Status) key() kubeio.Identity { return kubeio.Identity{Name: s.owner.Label} }
