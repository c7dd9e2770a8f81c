package wiring

import (
	"context"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
)

// editsLast is how long after an edit a workload may first be stamped, as after a wait for a migration.
const editsLast = time.Hour

// edits knows which keys of Secrets and ConfigMaps a Kit has lately changed. Pods
// that were there before, and have no checksum yet, must not be taken to have the new content.
type edits struct{ byInput *cache.Expiring }

type editedInput struct {
	kubeio.Identity
	isDryRun bool
}

// editTimes has the time of each key's last change. The empty key stands for all.
type editTimes map[string]time.Time

func (e edits) of(input editedInput) editTimes {
	found, _ := e.byInput.Get(input)
	times, _ := found.(editTimes)
	return times
}

// note is the Ensurer's hook.
func (e edits) note(_ context.Context, change ensure.Change) {
	if change.Kind != secretKind.GroupKind() && change.Kind != configMapKind.GroupKind() {
		return
	}
	input, times := editedInput{inputNamed(change.Kind.Kind, change.Key), change.DryRun}, editTimes{}
	maps.Copy(times, e.of(input))
	if change.Action == ensure.Created {
		times[""] = time.Now().Add(-time.Second) // a workload created after it shows the start of its second
	}
	for _, path := range change.Changes {
		if key, isData := dataKey(path); isData {
			times[key] = time.Now()
		}
	}
	if len(times) > 0 {
		e.byInput.Set(input, times, editsLast)
	}
}

// dataKey returns the key in a path such as data.password or data["tls.crt"].
func dataKey(path string) (key string, isData bool) {
	for _, field := range []string{"data", "stringData", "binaryData"} {
		if rest, found := strings.CutPrefix(path, field); found {
			return strings.Trim(strings.TrimPrefix(rest, "."), `[]"`), true
		}
	}
	return "", false
}

func (e edits) keys(input editedInput, after time.Time) (keys []string) {
	for key, at := range e.of(input) {
		if at.After(after) {
			keys = append(keys, key)
		}
	}
	return keys
}
