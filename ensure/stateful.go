package ensure

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"

	corev1 "k8s.io/api/core/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/remove"
	"github.com/workloadkit/workloadkit/ensure/internal/stateful"
)

// Generate fills a key of a Secret with what generate returns, such as [Random],
// but only if the Secret lacks that key when it is read past the cache. A value that
// someone has set by hand stays, and deleting the key rotates it. Of two processes
// that race, both end with the value that was stored first.
//
// The result's Object has the real values. The desired Secret must not have the key,
// and [Ignore] and [CreateOnly] must not cover it. The key stays when a call no longer
// names it, and the Secret outlives its owner unless it is [Disposable].
func Generate(key string, generate func() ([]byte, error)) Option {
	return func(o *options) { o.err = errors.Join(o.err, o.stateful.Keys.Generate(key, generate)) }
}

// Random returns a function for [Generate] that draws length letters and digits from crypto/rand.
func Random(length int) func() ([]byte, error) {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	return func() ([]byte, error) {
		if length < 1 || length > corev1.MaxSecretSize {
			return nil, fmt.Errorf("ensure.Random cannot draw %d characters; ask for 1 to %d", length, corev1.MaxSecretSize)
		}
		value := make([]byte, length)
		for i := range value {
			index, err := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
			if err != nil {
				return nil, err
			}
			value[i] = alphabet[index.Int64()]
		}
		return value, nil
	}
}

// Derive sets a key of a Secret from its other values, as a URL is made from a password.
// derive runs in every call. data has the values that the Secret is to hold: the desired
// ones, the live ones of generated and ignored keys, and those of earlier Derive options.
//
// stored is the key's live value, or nil. A function whose result differs each time, as
// a salted hash does, must return stored while that still matches. Otherwise every call
// writes the Secret.
func Derive(key string, derive func(data map[string][]byte, stored []byte) ([]byte, error)) Option {
	return func(o *options) { o.err = errors.Join(o.err, o.stateful.Keys.Derive(key, derive)) }
}

// Once runs a Job to success once for each key, such as a schema version, and then
// sets *done to the key. Pass a pointer into the owner's status, and store that status:
//
//	ensure.Once(db.Spec.Version, &db.Status.Migrated)
//
// The runs are also recorded in an annotation of the owner, which a backup has. While either
// shows the key as done, the result is Ready and no Job is created. Only then does the Job get its
// ttlSecondsAfterFinished. Once needs the rights to get and patch the owner, to delete Jobs, and to list pods and claims.
//
// A new key waits for a running Job, and then replaces it; keep the Job's name the same. One
// that has yet to start a container is replaced at once, also if only its content has changed.
// A failed Job stays until its key or its content changes, or someone deletes it.
// A dry run leaves *done as it is.
func Once(key string, done *string) Option {
	return func(o *options) {
		switch {
		case key == "":
			o.err = errors.Join(o.err, errors.New("the key of ensure.Once is empty, so it would count as done; pass one such as a version"))
		case done == nil:
			o.err = errors.Join(o.err, errors.New("ensure.Once has nowhere to record the success; pass a pointer into the owner's status"))
		}
		o.stateful.Once = &stateful.Once{Key: key, Done: done}
	}
}

// ReasonOutcomeUnknown means that a Job under [Once] was deleted before anyone saw how it ended. The message has the way out.
const ReasonOutcomeUnknown = stateful.ReasonOutcomeUnknown

// GrowClaims lets the claim templates of a StatefulSet ask for more storage. It grows the
// existing claims, those of scaled-down pods too, and replaces the StatefulSet over its
// running pods with a copy that has the new sizes. No pod restarts, no claim is deleted,
// and the process may die at any point. The result is not ready until the
// volumes have the capacity. During a rollout the claims grow at once, and the
// StatefulSet is replaced when that is over.
//
// A template's volumeAttributesClassName, and its new labels and annotations, reach the claims in the same
// way. A size that the volumes have not reached can be taken back.
//
// A shrink, a storage class that cannot expand or a quota that is too small is an [*ImmutableError],
// and nothing changes. So is any other change of a template once a claim is bound, unless [Recreate] is given too.
//
// It needs the rights to delete the StatefulSet, to list and patch claims, and to get, create
// and delete ControllerRevisions, in one of which the StatefulSet is kept while it is replaced.
//
// On a PersistentVolumeClaim, GrowClaims makes the desired size mean "at least".
func GrowClaims() Option { return func(o *options) { o.stateful.GrowClaims = true } }

// Reasons of a status under [GrowClaims]. Its message names the claim.
const (
	// ReasonResizing means that a volume has yet to reach its size, or its attributes.
	ReasonResizing = stateful.ReasonResizing
	// ReasonFileSystemResizePending means that a volume has grown and its file system has not. That can take a restart of its pod.
	ReasonFileSystemResizePending = stateful.ReasonFileSystemResizePending
	// ReasonResizeFailed means that the driver has refused the change for good, or that the class cannot expand.
	ReasonResizeFailed = stateful.ReasonResizeFailed
)

// ReplaceStuckPods lets a corrected template of a StatefulSet roll out. Kubernetes
// waits for the unready pod of a bad revision for ever, so this deletes that pod,
// and reports it as a [Change]. It needs the rights to get, list and delete pods, and
// to list volume claims.
//
// It deletes one pod at a time, and only once the controller has observed the generation.
// It never deletes a ready pod, one below the partition, one that is merely starting on
// the revision that the others run, or any under the OnDelete strategy.
func ReplaceStuckPods() Option { return func(o *options) { o.stateful.ReplaceStuckPods = true } }

// Roll restarts the outdated pods of an OnDelete StatefulSet, one at a time. next gets them with the highest ordinal
// first, and returns the one to restart, or else nil or a wait. A nil next takes the first.
//
// next is asked only while every member exists, is not terminating, and has been ready for minReadySeconds. It may
// be asked again before the pod goes. It is not asked during a pause or a dry run, nor about an outdated
// pod that is broken: that goes first, by the rules of [ReplaceStuckPods].
//
// A pod is evicted, so disruption budgets hold, and that is reported as a [Change]. The result is not ready until every
// pod has the latest revision. Roll needs the rights to list pods and volume claims, and to create pods/eviction.
// A broken pod that its budget will not let go is deleted, which takes the rights of ReplaceStuckPods.
func Roll(next func(ctx context.Context, outdated []corev1.Pod) (*corev1.Pod, error)) Option {
	return func(o *options) { o.stateful.Roll = &stateful.Roll{Next: next} }
}

// ReasonDisruptionBudget means that a disruption budget keeps [Roll] from evicting a pod. The message names both.
const ReasonDisruptionBudget = remove.ReasonDisruptionBudget
