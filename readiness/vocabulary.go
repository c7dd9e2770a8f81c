package readiness

import (
	"iter"
	"slices"
	"strings"
)

// A meaning is what a reason, a phase or a condition's type says about an object.
// Where a name has words of several meanings, the greatest counts.
type meaning int

const (
	meansNothing meaning = iota
	meansGood
	meansLacking // as in Unhealthy or NotReady
	meansBusy
	meansPaused
	meansFailure
)

// vocabulary holds the words that mean the same across APIs.
var vocabulary = func() map[string]meaning {
	all := map[string]meaning{}
	for m, words := range map[meaning]string{
		meansGood: `ready available healthy running active online operational ok green stable established bound
			succeeded success successful successfully complete completed done finished
			synced synchronized reconciled applied deployed installed provisioned programmed
			accepted admitted valid compliant`,
		meansLacking: `unready unavailable unhealthy unreachable unschedulable unknown inactive offline incomplete
			partial partially missing red yellow`,
		meansBusy: `pending waiting queued progress progressing processing reconciling syncing
			creating initializing starting provisioning installing deploying bootstrapping preparing configuring
			updating upgrading scaling resizing expanding rolling restarting restoring recovering migrating
			stopping deleting terminating`,
		meansPaused: `paused pausing suspended stopped hibernated`,
		meansFailure: `fail failed failing failure failures err error errors errored fatal terminal stalled degraded
			invalid rejected denied unsupported aborted exceeded crash`,
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] = m
		}
	}
	return all
}()

// meaningOf reads a name such as "ReconcileError", "NOT_READY" or "in progress".
// It takes whole words, so that "Failover" is no failure, and heeds a negation,
// so that "NoErrors" is none either. In "ProvisioningComplete" the work is over.
func meaningOf(name string) meaning {
	greatest, negated, awaited := meansNothing, false, false
	for word := range wordsOf(name) {
		m := meaningOfWord(word)
		switch {
		case isNegation(word):
			negated = true
		case isAnyOf(word, "for", "to", "until"): // as in "WaitingForJobToComplete"
			awaited = true
		case negated && m == meansGood:
			greatest = max(greatest, meansLacking)
		case !negated && !awaited && greatest == meansBusy && isEnd(word):
			greatest = meansGood
		case !negated:
			greatest = max(greatest, m)
		}
	}
	return greatest
}

// meaningOfType is meaningOf for a condition's type, whose first words often
// name a subject: FailureDomainsReady is good news, though FailedToComplete is not.
func meaningOfType(conditionType string) meaning {
	m := meaningOf(conditionType)
	if m <= meansLacking || meaningOfWord(lastWordOf(conditionType)) != meansGood {
		return m
	}
	for word := range wordsOf(conditionType) {
		if word == "To" || word == "For" || isNegation(word) {
			return m
		}
	}
	return meansGood
}

func meaningOfWord(word string) meaning { return vocabulary[strings.ToLower(word)] }

func isNegation(word string) bool {
	return isAnyOf(word, "no", "not", "non", "without")
}

func isEnd(word string) bool {
	return isAnyOf(word, "complete", "completed", "succeeded", "successful", "done", "finished")
}

func isAnyOf(word string, words ...string) bool {
	return slices.ContainsFunc(words, func(other string) bool { return strings.EqualFold(word, other) })
}

// wordsOf splits a name at what is not an ASCII letter, and between camel-case words.
func wordsOf(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start := 0; start < len(name); {
			end := endOfWord(name, start)
			if end > start && !yield(name[start:end]) {
				return
			}
			start = max(end, start+1)
		}
	}
}

func endOfWord(name string, start int) int {
	end := start
	for end < len(name) && 'A' <= name[end] && name[end] <= 'Z' {
		end++
	}
	capitals := end - start
	for end < len(name) && 'a' <= name[end] && name[end] <= 'z' {
		if capitals > 1 {
			return end - 1 // the last capital of "TLSReady" starts the next word
		}
		end++
	}
	return end
}

func lastWordOf(name string) (last string) {
	for word := range wordsOf(name) {
		last = word
	}
	return last
}
