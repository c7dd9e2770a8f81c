package owner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// A statusWrite is what is known of an owner's stored status. The zero value is nothing.
type statusWrite struct {
	uid tree.Hash

	// The resourceVersion after has the status that sent is a hash of. It was written so, or found so.
	sent  tree.Hash
	after string

	// Of the last write, if there has been one.
	before     string // the resourceVersion
	generation int64
	at         time.Time
}

func (s *Status) lastWrite() statusWrite {
	uid := kubeio.HashUID(s.owner.Object)
	if last := s.owner.memory.statuses.Get(s.owner.Identity); last.uid == uid {
		return last
	}
	return statusWrite{uid: uid}
}

// Write sends the owner's status if it has changed. isOutOfDate says that the server has a newer owner.
func (s *Status) Write(ctx context.Context, writer kubeio.Writer) (isOutOfDate bool, err error) {
	if !writer.Stores() {
		return false, nil
	}
	if isOutOfDate, err = s.send(ctx, writer.To(s.owner.Target)); err != nil {
		return false, fmt.Errorf("%s: writing its status: %w", s.owner.Identity, kubeio.WithWayOut(err))
	}
	if !isOutOfDate {
		s.owner.memory.readyMessages.Set(s.key(), s.readyMessage)
	}
	return isOutOfDate, nil
}

func (s *Status) send(ctx context.Context, writer kubeio.Writer) (isOutOfDate bool, _ error) {
	o := s.owner
	data, err := statusJSON(o.Object)
	if err != nil {
		return false, err
	}
	version, sent := o.Object.GetResourceVersion(), tree.Hash(0).Bytes(data)
	known := s.lastWrite()
	switch {
	case known.after == version && known.sent == sent:
		return false, nil // also if the CRD lacks a field, so that the stored status will never be the same
	case known.before == version && known.after != version && time.Since(known.at) < kubeio.MaxCacheLag:
		return true, nil // the cache has yet to show our own write
	case s.isStored(ctx, data):
		known.sent, known.after = sent, version
		o.memory.statuses.Set(o.Identity, known)
		return false, nil
	}

	written, err := writer.UpdateStatus(ctx, o.Object)
	switch {
	case apierrors.IsConflict(err):
		log.FromContext(ctx).V(1).Info("Not writing the status of an owner that has changed since it was read")
		return true, nil
	case apierrors.IsNotFound(err):
		return false, s.checkOwnerIsGone(ctx)
	case err != nil:
		return false, err
	}
	o.Object.SetResourceVersion(written)
	o.memory.statuses.Set(o.Identity, statusWrite{uid: known.uid, sent: sent, after: written, before: version, generation: o.Object.GetGeneration(), at: time.Now()})
	return false, nil
}

// isStored compares with the cache, which has the owner as it was before the caller changed anything.
func (s *Status) isStored(ctx context.Context, status []byte) bool {
	stored, err := s.owner.cluster.Cached(ctx, s.owner.Target, client.UnsafeDisableDeepCopy)
	if err != nil || stored.GetResourceVersion() != s.owner.Object.GetResourceVersion() {
		return false
	}
	data, err := statusJSON(stored)
	return err == nil && bytes.Equal(data, status)
}

// checkOwnerIsGone returns an error if a 404 was for a kind without the subresource, and not for the owner.
func (s *Status) checkOwnerIsGone(ctx context.Context) error {
	current, err := s.owner.Read(ctx)
	if err != nil || current == nil || current.GetUID() != s.owner.UID() {
		return err
	}
	return errors.New("its kind has no status subresource; add that to the CustomResourceDefinition")
}
