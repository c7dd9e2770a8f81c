package readiness

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// listTimeout bounds a list, since a cache that may not list pods blocks instead of failing.
const listTimeout = 10 * time.Second

// watchingReader knows when to read again: before each read it starts a
// watch on what is being read. An event only prompts another read, so a watch
// that drops has no position to resume from, and needs metadata alone.
type watchingReader struct {
	reader  client.Reader
	watcher client.WithWatch // nil if the reader cannot watch

	// poll is set when a change to something that was read might go unannounced.
	poll        bool
	listTimeout time.Duration
	timedOut    time.Time // when a list last ran into listTimeout

	watches map[watchKey]*activeWatch
	changed chan struct{}
	dropped chan struct{}
	running sync.WaitGroup
}

type watchKey struct{ kind, labels, fields string }

// activeWatch is the state of one watch.
type activeWatch struct {
	stop    context.CancelFunc
	used    bool // since the last await
	denied  bool
	open    atomic.Bool
	version atomic.Value // the resourceVersion of the latest event, a string
}

func newWatchingReader(r client.Reader) *watchingReader {
	watcher, _ := r.(client.WithWatch)
	return &watchingReader{
		reader:      r,
		listTimeout: listTimeout,
		watcher:     watcher,
		watches:     map[watchKey]*activeWatch{},
		changed:     make(chan struct{}, 1),
		dropped:     make(chan struct{}, 1),
	}
}

// Get reads one object, and watches it until ctx ends or it is no longer read.
func (s *watchingReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	f := s.watch(ctx, obj, key.Name, &client.ListOptions{
		Namespace:     key.Namespace,
		FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, key.Name),
	})
	announced, _ := f.version.Load().(string)
	err := s.reader.Get(ctx, key, obj, opts...)
	// A client can watch the server, yet read from a cache that lags.
	s.poll = s.poll || !f.open.Load() || announced != "" && announced != obj.GetResourceVersion()
	return err
}

// List is like Get, for a list.
func (s *watchingReader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	f := s.watch(ctx, list, "", (&client.ListOptions{}).ApplyOptions(opts))
	bounded, cancel := context.WithTimeout(ctx, s.listTimeout)
	defer cancel()
	err := s.reader.List(bounded, list, opts...)
	if bounded.Err() != nil {
		s.timedOut = time.Now()
	}
	if err == nil && !f.open.Load() || err != nil && !isLasting(err) {
		s.poll = true
	}
	return err
}

// watch returns the watch for a read, and opens it if it can.
func (s *watchingReader) watch(ctx context.Context, of runtime.Object, name string, opts *client.ListOptions) *activeWatch {
	if s.watcher == nil {
		return &activeWatch{}
	}
	kind, err := apiutil.GVKForObject(of, s.watcher.Scheme())
	if err != nil {
		return &activeWatch{} // the read will report it
	}
	if name != "" {
		kind.Kind += "List"
	}
	// Any starting point will do for a prompt. Asking for the latest one times out
	// on a quiet resource where etcd is too old to report its progress.
	opts.Raw = &metav1.ListOptions{ResourceVersion: "0"}
	query := opts.AsListOptions()
	key := watchKey{kind.Kind, query.LabelSelector, query.FieldSelector}
	if f := s.watches[key]; f != nil && (f.open.Load() || f.denied) {
		f.used = true
		return f
	}

	ctx, stop := context.WithCancel(ctx)
	f := &activeWatch{stop: stop, used: true}
	s.watches[key] = f
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind)
	w, err := s.watcher.Watch(ctx, list, opts)
	if err != nil {
		stop()
		f.denied = apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)
		return f
	}
	f.open.Store(true)
	s.running.Go(func() {
		defer stop()
		defer w.Stop()
		s.relay(ctx, w, f, name)
	})
	return f
}

func (s *watchingReader) relay(ctx context.Context, w watch.Interface, f *activeWatch, name string) {
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-w.ResultChan():
			obj, ok := event.Object.(metav1.Object)
			if !ok || event.Type == watch.Error {
				f.open.Store(false)
				signal(s.dropped)
				return
			}
			if name != "" && obj.GetName() != name {
				continue // a fake client ignores the selector
			}
			if event.Type == watch.Deleted {
				f.version.Store("")
			} else {
				f.version.Store(obj.GetResourceVersion())
			}
			signal(s.changed)
		}
	}
}

// await blocks until there is cause to read again: an event, the pause if events
// cannot be relied on, or a positive limit. It reports whether ctx is still live.
func (s *watchingReader) await(ctx context.Context, pause, limit time.Duration) bool {
	for key, f := range s.watches {
		if !f.used {
			f.stop()
			delete(s.watches, key)
		}
		f.used = false
	}
	if s.poll && (limit <= 0 || pause < limit) {
		limit = pause
	}
	var timeUp <-chan time.Time
	if limit > 0 {
		timeUp = time.After(limit)
	}
	select {
	case <-ctx.Done():
		return false
	case <-s.dropped:
		return sleep(ctx, pause) // or a server that ends every watch would cause a busy loop
	case <-s.changed:
	case <-timeUp:
	}
	return true
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
