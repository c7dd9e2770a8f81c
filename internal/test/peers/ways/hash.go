package ways

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	desiredHashKey = RecordPrefix + "desired-hash"
	storedHashKey  = RecordPrefix + "stored-hash"
)

var (
	// Hash writes only when the hash of the desired object differs from the one in an annotation.
	Hash = hashing("hash annotation", false)

	// TwoHashes also records a hash of the spec that the server stored, and so notices when someone edits it.
	TwoHashes = hashing("two hashes", true)
)

func hashing(name string, repairs bool) Way {
	return Way{name, func(o Operator) Process {
		return func(desired client.Object) (Reconcile, error) {
			return func(ctx context.Context) error { return o.writeIfHashDiffers(ctx, desired, repairs) }, nil
		}
	}}
}

// writeIfHashDiffers does not go through CreateOrUpdate, whose copy and comparison would slow the unchanged case.
func (o Operator) writeIfHashDiffers(ctx context.Context, desired client.Object, repairs bool) error {
	live := Blank(desired)
	err := o.Client.Get(ctx, client.ObjectKeyFromObject(desired), live)
	missing := apierrors.IsNotFound(err)
	if err != nil && !missing {
		return err
	}
	hash := hashOf(desired)
	edited := repairs && live.GetAnnotations()[storedHashKey] != hashOfSpec(live)
	// An object from a backup has the right hash, but has lost its owner.
	if live.GetAnnotations()[desiredHashKey] == hash && metav1.IsControlledBy(live, o.Owner) && !edited {
		return nil
	}

	if err := o.assign(live, desired); err != nil {
		return err
	}
	annotate(live, desiredHashKey, hash)
	if err := controllerutil.SetControllerReference(o.Owner, live, o.Client.Scheme()); err != nil {
		return err
	}
	if missing {
		err = o.Client.Create(ctx, live)
	} else {
		err = o.Client.Update(ctx, live)
	}
	if err != nil {
		return o.deleteIfRefused(ctx, live, err)
	}
	if repairs {
		return o.recordStoredSpec(ctx, live)
	}
	return nil
}

// recordStoredSpec takes a request of its own, as only the reply shows what defaults and webhooks made of the spec.
func (o Operator) recordStoredSpec(ctx context.Context, reply client.Object) error {
	hash := hashOfSpec(reply)
	if reply.GetAnnotations()[storedHashKey] == hash {
		return nil
	}
	patch := client.MergeFrom(reply.DeepCopyObject().(client.Object))
	annotate(reply, storedHashKey, hash)
	return o.Client.Patch(ctx, reply, patch)
}

func annotate(obj client.Object, key, value string) {
	obj.SetAnnotations(merged(obj.GetAnnotations(), map[string]string{key: value}))
}

func hashOfSpec(obj client.Object) string {
	return hashOf(reflect.ValueOf(obj).Elem().FieldByName("Spec").Interface())
}

func hashOf(value any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // API types always encode
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
