// Package stamp has what package checksum shares with ensure and wiring.
package stamp

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"

	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/readiness"
)

// ErrFailed is about a template that has [kube.NoChecksumAnnotation]. It is a wait, so that
// it adds no failure to the error of the call that could not stamp the template.
var ErrFailed = readiness.Waiting("InputMissing", "is not written, because stamping its checksum has failed").Err()

// Marks are the annotations that say which content a workload's pods have. An empty one is absent.
type Marks struct {
	// Stamp is on the pod template, so a new one restarts the pods.
	Stamp string
	// Baseline is the checksum that a template without a stamp stands for, if that is not keyed by UIDs.
	Baseline string
	// BlankBaseline keeps that annotation with an empty value. A Deployment's
	// controller copies it to the ReplicaSet, and would not remove it there.
	BlankBaseline bool
	// Alias ties a stamp, or the lack of one, to another checksum of the same content.
	Alias string
	// Versions identifies the inputs that the other marks came from.
	Versions string
	// Unseen says that Stamp was chosen for a new workload, as the reader showed none.
	Unseen string
}

// Read returns the marks among the annotations of a workload, and of its pod template.
func Read(own, template map[string]string) Marks {
	baseline, hasBaseline := own[kube.BaselineAnnotation]
	return Marks{
		Stamp: template[kube.ChecksumAnnotation], Baseline: baseline, BlankBaseline: hasBaseline && baseline == "",
		Alias: own[kube.AliasAnnotation], Versions: own[kube.VersionsAnnotation], Unseen: own[kube.UnseenAnnotation],
	}
}

// Write calls set for each mark of the workload itself, present or not.
func (m Marks) Write(set func(key, value string, isPresent bool)) {
	set(kube.BaselineAnnotation, m.Baseline, m.Baseline != "" || m.BlankBaseline)
	set(kube.AliasAnnotation, m.Alias, m.Alias != "")
	set(kube.VersionsAnnotation, m.Versions, m.Versions != "")
	set(kube.UnseenAnnotation, m.Unseen, m.Unseen != "")
}

// IsEmpty reports whether nothing says which content the pods have.
func (m Marks) IsEmpty() bool { return m.Stamp == "" && m.Baseline == "" && m.Alias == "" }

// IsFor reports whether the pods have the content with this checksum.
func (m Marks) IsFor(sum string) bool {
	return m.Stamp == sum || m.Stamp == "" && m.Baseline == sum || m.Alias != "" && m.Alias == hash(m.Stamp, sum)
}

// For returns marks with the same stamp that are for sum. One that is keyed by UIDs is
// no Baseline, as an operator that is rolled back would take it for other content.
func (m Marks) For(sum string, isKeyed bool) Marks {
	if m.Stamp == "" && !isKeyed {
		m.Baseline = sum
	} else {
		m.Alias = hash(m.Stamp, sum)
	}
	return m
}

const unseenUnkeyed = "true"

// processKey lets this process recognize an unkeyed checksum that it must not publish.
var processKey = rand.Text()

// ForNew returns the marks of a workload that seems not to exist. unkeyed is the checksum without UIDs.
func ForNew(sum, unkeyed string) Marks {
	if sum == unkeyed {
		return Marks{Stamp: sum, Unseen: unseenUnkeyed}
	}
	return Marks{Stamp: sum, Unseen: hash(processKey, unkeyed)}
}

// Over returns the marks to write in the place of live. A filtered cache can hide a workload, and
// one that is being replaced is gone for a while. The stamp of a new one would restart its pods.
func (m Marks) Over(live Marks) Marks {
	switch {
	case live.Stamp == "" && live.Baseline == m.Stamp && m.Stamp != "":
		return live
	case m.Unseen == "" || m.Unseen == live.Unseen:
		return m
	case live.IsEmpty():
		return Marks{}.For(m.Stamp, m.Unseen != unseenUnkeyed)
	case live.IsFor(m.Stamp), m.Unseen == hash(processKey, cmp.Or(live.Stamp, live.Baseline)):
		return live
	}
	return m
}

func hash(a, b string) string {
	sum := sha256.Sum256([]byte(a + ":" + b))
	return hex.EncodeToString(sum[:])
}
