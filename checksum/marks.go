package checksum

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workloadkit/workloadkit/internal/stamp"
)

// A liveWorkload is what a reader shows of a workload.
type liveWorkload struct {
	stamp.Marks
	exists  bool
	uid     types.UID
	created time.Time
}

// A decision is the marks that the last call chose for a workload, written or not. It is ahead
// of a cache, outlasts a replacement of the workload, and has the UIDs of Secrets that are gone.
type decision struct {
	stamp.Marks
	workload types.UID // empty if there was none
	secrets  uids
}

func (d decision) supersedes(live liveWorkload) bool {
	return !d.IsEmpty() && (!live.exists || d.workload != "" && d.workload == live.uid)
}

// nextMarks returns the marks for content with these checksums. The stamp changes only if the content has.
// isOutdated says that the pods are known to have other content, for a workload whose marks do not tell.
func nextMarks(live liveWorkload, last decision, sums checksums, isOutdated bool) stamp.Marks {
	isKeyed, former := sums.current != sums.unkeyed, sums.keyedBy(last.secrets)
	holds := func(m stamp.Marks) bool {
		return m.IsFor(sums.current) || m.IsFor(sums.unkeyed) || m.IsFor(former) ||
			m.Alias == "" && m.IsFor(sums.withoutExcluded) || m.IsFor(sums.provisional())
	}
	m := live.Marks
	switch {
	case last.supersedes(live) && holds(last.Marks):
		m = last.Marks
	case !live.exists:
		return stamp.ForNew(sums.current, sums.unkeyed)
	case holds(m), m.IsEmpty() && !isOutdated:
	default:
		// The first content gets the first template again, as it would from a cache that shows no stamp yet.
		m.Stamp, m.Unseen = "", ""
		if !m.IsFor(sums.current) {
			m.Stamp = sums.current
		}
	}
	if isKeyed && m.Baseline != "" {
		m.Baseline, m.BlankBaseline = "", true
	}
	if m.Stamp != sums.unkeyed && !m.IsFor(sums.current) {
		m = m.For(sums.current, isKeyed)
	}
	return m
}

// isOutdated reports whether the operator itself has changed what counts, since the workload was created.
func (s *snapshot) isOutdated(live liveWorkload) bool {
	if s.written == nil || !live.exists || !live.IsEmpty() {
		return false
	}
	return slices.ContainsFunc(s.sorted(), func(obj object) bool {
		changed := s.written.ChangedKeys(string(obj.kind), s.key(obj.objectID), live.created)
		return slices.ContainsFunc(changed, func(key string) bool { return s.in.counts(obj, key) })
	})
}

// madeFromThese reports whether m came from the very versions in s, with the same references and options.
func (s *snapshot) madeFromThese(m stamp.Marks) bool {
	_, versions, found := strings.Cut(m.Versions, "-")
	return found && versions == s.hashVersions(m)
}

// withVersions notes the versions in s when the marks, the images or the inputs themselves are new.
// New versions alone are no occasion: an input's metadata can change at any rate, and a
// new annotation is a new generation of a Deployment.
func (s *snapshot) withVersions(m stamp.Marks, pod *corev1.PodSpec) stamp.Marks {
	b := s.encodeScope(m)
	for i := range pod.Containers {
		b = appendField(b, pod.Containers[i].Image)
	}
	for _, obj := range s.sorted() {
		b = appendField(b, string(obj.uid))
	}
	occasion := shortHash(b, 4) + "-"
	if !strings.HasPrefix(m.Versions, occasion) {
		m.Versions = occasion + s.hashVersions(m)
	}
	return m
}

func (s *snapshot) hashVersions(m stamp.Marks) string {
	b := appendField(s.encodeScope(m), string(s.hmacKey))
	for _, obj := range s.sorted() {
		state := obj.resourceVersion
		if obj.isSupplied { // it need not be as stored
			keys, counts := s.in.keysThatCount(obj)
			digest := obj.content.digest(keys)
			state = strconv.FormatBool(counts) + string(digest[:])
		}
		b = appendFields(b, string(obj.kind), obj.name, string(obj.uid), state)
	}
	return shortHash(b, 16)
}

// encodeScope returns all that a note of versions holds for: the marks, and what counts.
func (s *snapshot) encodeScope(m stamp.Marks) []byte {
	return s.in.appendTo(appendFields(make([]byte, 0, 512), m.Stamp, m.Baseline, m.Alias))
}

func shortHash(b []byte, size int) string {
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:size])
}
