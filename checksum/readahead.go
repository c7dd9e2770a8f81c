package checksum

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// After a restart, ByVersion has to read every input once. Where a namespace has many, this
// file reads them in pages. It only ever spares requests: whatever it has not read, or has
// read in another version than the cache shows, is read by name.

const (
	// pageSize is small because metadata does not show an object's size, which can be 1 MiB.
	pageSize = 32
	// maxPageBytes ends the paging. Large objects are cheaper to skip, at a request for each input.
	maxPageBytes = pageSize * 16 << 10
	// maxObjectsPerRead bounds how much is downloaded that nobody has asked for.
	maxObjectsPerRead = 20
	// maxSingleKeys bounds the digests of one object. One with more keys gets only that of them all.
	maxSingleKeys = 8
	// burstLasts is how long first reads are counted, and how long what was read ahead is kept.
	burstLasts = time.Minute
)

// A burst is the recent first reads of objects in one scope. The Tracker's mutex guards it.
type burst struct {
	reads   int
	objects int // in the scope; zero until they have been counted
	expiry  *time.Timer

	paged chan struct{}       // nil until the paging starts, and closed when it ends
	ahead map[string]*summary // by name

	// superseded names the objects that were read by name, or deleted, since the paging started.
	// Their pages may be older than a checksum that is already in use.
	superseded sets.Set[string]
}

// readAhead counts the first read of an object. It pages through the scope if that has become worthwhile, or waits for the call that does.
func (s versionedSnapshot) readAhead(ctx context.Context, in scope) {
	t := s.tracker
	b, needsCount := t.countFirstRead(in)
	objects := 0
	if needsCount {
		objects = s.countObjects(ctx, in)
	}

	t.mu.Lock()
	b.objects = max(b.objects, objects)
	isWorthwhile := b.objects >= b.reads+pageSize && b.objects <= b.reads*maxObjectsPerRead
	isFirst := isWorthwhile && b.paged == nil
	if isFirst {
		b.paged = make(chan struct{})
	}
	paged := b.paged
	t.mu.Unlock()

	switch {
	case isFirst:
		defer close(paged)
		ahead := s.readPages(ctx, in)
		t.mu.Lock()
		defer t.mu.Unlock()
		b.ahead = ahead
		b.expiry.Reset(burstLasts)
	case paged != nil:
		select {
		case <-paged:
		case <-ctx.Done():
		}
	}
}

func (t *Tracker) countFirstRead(in scope) (_ *burst, needsCount bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	b := t.bursts[in]
	if b == nil {
		b = &burst{superseded: sets.New[string]()}
		b.expiry = time.AfterFunc(burstLasts, func() { t.endBurst(in, b) })
		if t.bursts == nil {
			t.bursts = map[scope]*burst{}
		}
		t.bursts[in] = b
	}
	b.reads++
	return b, b.reads >= pageSize && b.objects == 0
}

func (t *Tracker) endBurst(in scope, b *burst) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bursts[in] == b {
		delete(t.bursts, in)
	}
}

// countObjects returns how many objects the cache has in the scope, or zero if it cannot tell.
func (s versionedSnapshot) countObjects(ctx context.Context, in scope) int {
	list := in.kind.newMetadataList()
	if err := s.cache.List(ctx, list, client.InNamespace(in.namespace), client.UnsafeDisableDeepCopy); err != nil {
		return 0
	}
	return len(list.Items)
}

// readPages returns what it has read up to the end, a large page or an error.
func (s versionedSnapshot) readPages(ctx context.Context, in scope) map[string]*summary {
	ahead := map[string]*summary{}
	if kube.IsNil(s.reader) {
		return ahead
	}
	quiet := kube.WithoutSecretLogging(ctx, schema.GroupKind{Kind: string(in.kind)})
	for next := ""; ; {
		page := in.kind.newList()
		err := s.reader.List(quiet, page, client.InNamespace(in.namespace), client.Limit(pageSize), client.Continue(next))
		if err == nil {
			err = meta.EachListItem(page, func(obj runtime.Object) error { return summarizeAhead(obj.(client.Object), ahead) })
		}
		if err != nil {
			log.FromContext(ctx).V(1).Info("Cannot read inputs in pages, so each is read by name", "error", err.Error())
			return ahead
		}
		next = page.GetContinue()
		if next == "" || page.(interface{ Size() int }).Size() > maxPageBytes {
			return ahead
		}
	}
}

// summarizeAhead adds a summary of obj to ahead, with digests for the usual choices of keys: all, or a single one.
func summarizeAhead(obj client.Object, ahead map[string]*summary) error {
	view, err := viewOf(obj)
	if err != nil {
		return err
	}
	next := newSummary(view, versionOf(obj), versionOf(obj))
	all := next.keys()
	next.digests[joinKeys(all)] = view.content.digest(all)
	if len(all) <= maxSingleKeys {
		for _, key := range all {
			next.digests[joinKeys([]string{key})] = view.content.digest([]string{key})
		}
	}
	ahead[view.name] = next
	return nil
}

// takeReadAhead returns a summary of some version of the object, or nil. One that another call
// has made meanwhile may be of a later version, and so is never replaced by what was read ahead.
func (t *Tracker) takeReadAhead(name trackedName) *summary {
	t.mu.Lock()
	defer t.mu.Unlock()
	b := t.bursts[name.scope]
	if b == nil || t.summaries[name] != nil {
		return t.summaries[name]
	}
	found := b.ahead[name.name]
	if found == nil || b.superseded.Has(name.name) {
		return nil
	}
	if t.summaries == nil {
		t.summaries = map[trackedName]*summary{}
	}
	t.summaries[name] = found
	return found
}
