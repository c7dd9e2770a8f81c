package checksum_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

type reads struct{ ByName, Pages int }

// pagingServer serves Secrets in pages, in the order of their names.
type pagingServer struct {
	client.Reader
	*versioned
	reads        reads
	refusesPages bool
}

func (s *pagingServer) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	asked := (&client.ListOptions{}).ApplyOptions(opts)
	if asked.Limit == 0 {
		s.reads.ByName++
		return s.server.List(ctx, list, opts...)
	}
	s.reads.Pages++
	if s.refusesPages {
		return errors.New("forbidden")
	}
	page := list.(*corev1.SecretList)
	if err := s.server.List(ctx, page); err != nil {
		return err
	}
	slices.SortFunc(page.Items, func(a, b corev1.Secret) int { return strings.Compare(a.Name, b.Name) })
	from, _ := strconv.Atoi(asked.Continue)
	to := min(from+int(asked.Limit), len(page.Items))
	if to < len(page.Items) {
		page.Continue = strconv.Itoa(to)
	}
	page.Items = page.Items[from:to]
	return nil
}

func inputName(i int) string { return fmt.Sprintf("input-%03d", i) }

func newPagingServer(t *testing.T, inputs int, unrelated ...*corev1.Secret) *pagingServer {
	s := &pagingServer{versioned: newVersioned(t)}
	for i := range inputs {
		s.put(secret(inputName(i), "user=a", "host=b", fmt.Sprint("password=", i)))
	}
	for _, other := range unrelated {
		s.put(other)
	}
	s.catchUp()
	return s
}

// stampRange compares each checksum with that of a plain read, and returns the requests that they took.
func (s *pagingServer) stampRange(from, to int, keys ...string) reads {
	s.t.Helper()
	s.reads = reads{}
	for i := from; i < to; i++ {
		input := checksum.IncludeSecret(inputName(i), keys...)
		got := s.outcome(s, input, checksum.Track(s.tracker, owner(inputName(i))), checksum.ByVersion(metadataCache{s.versioned}))
		if want := s.outcome(s.server, input); got != want {
			s.t.Fatalf("%s: by version it is %s, want %s", inputName(i), got, want)
		}
	}
	return s.reads
}

func unrelatedSecrets(count, size int) (secrets []*corev1.Secret) {
	for i := range count {
		secrets = append(secrets, secret(fmt.Sprint("archive-", i), "content="+strings.Repeat("x", size)))
	}
	return secrets
}

func TestReadAheadRequests(t *testing.T) {
	for _, test := range []struct {
		name         string
		inputs       int
		keys         []string
		unrelated    []*corev1.Secret
		refusesPages bool
		want         reads
	}{
		{name: "few inputs", inputs: 31, unrelated: unrelatedSecrets(100, 1), want: reads{ByName: 31}},
		{name: "less than a page is left", inputs: 63, want: reads{ByName: 63}},
		{name: "whole inputs", inputs: 100, want: reads{ByName: 31, Pages: 4}},
		{name: "one key of each", inputs: 100, keys: []string{"password"}, want: reads{ByName: 31, Pages: 4}},
		{name: "some keys of each", inputs: 100, keys: []string{"user", "password"}, want: reads{ByName: 100, Pages: 4}},
		{name: "less than a twentieth of the namespace", inputs: 33, unrelated: unrelatedSecrets(640, 1), want: reads{ByName: 33}},
		{name: "more than a twentieth of it", inputs: 60, unrelated: unrelatedSecrets(640, 1), want: reads{ByName: 34, Pages: 22}},
		{name: "large neighbours", inputs: 60, unrelated: unrelatedSecrets(40, 20_000), want: reads{ByName: 60, Pages: 1}},
		{name: "a server that refuses pages", inputs: 100, refusesPages: true, want: reads{ByName: 100, Pages: 1}},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { // whose clock stands still
				s := newPagingServer(t, test.inputs, test.unrelated...)
				s.refusesPages = test.refusesPages
				if diff := cmp.Diff(test.want, s.stampRange(0, test.inputs, test.keys...)); diff != "" {
					t.Errorf("requests (-want +got):\n%s", diff)
				}
			})
		})
	}
}

func TestReadAheadIsUsedOnlyWhileItHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newPagingServer(t, 100)
		expect := func(what string, got, want reads) {
			t.Helper()
			if got != want {
				t.Errorf("%s: the requests are %+v, want %+v", what, got, want)
			}
		}
		s.put(secret(inputName(41), "password=ahead of the cache"))
		expect("the start", s.stampRange(0, 40), reads{ByName: 31, Pages: 4})

		s.put(secret(inputName(40), "password=new"))
		s.catchUp()
		expect("an input that has changed since its page", s.stampRange(40, 41), reads{ByName: 1})
		expect("one whose page the cache has caught up with", s.stampRange(41, 42), reads{})

		time.Sleep(time.Minute + time.Second)
		expect("inputs that were in use within the minute", s.stampRange(0, 42), reads{})
		expect("inputs that were not", s.stampRange(42, 50), reads{ByName: 8})
	})
}

func TestReadAheadOnTheRealServer(t *testing.T) {
	const inputs, workers = 100, 4
	env := cluster.New(t)
	for i := range inputs {
		must(t, env.Client.Create(t.Context(), inNamespace(secret(inputName(i), fmt.Sprint("password=", i)), env.Namespace)))
	}
	metadata := env.Cache(t, env.Config, cache.Options{DefaultNamespaces: map[string]cache.Config{env.Namespace: {}}})
	cluster.Eventually(t, func() error {
		last := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
		return metadata.Get(t.Context(), client.ObjectKey{Namespace: env.Namespace, Name: inputName(inputs - 1)}, last)
	})
	var mu sync.Mutex
	pages := 0
	reader := env.Direct(t, cluster.Intercept(env.Config, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		mu.Lock()
		if r.URL.Query().Has("limit") {
			pages++
		}
		mu.Unlock()
		return next.RoundTrip(r)
	}), nil)

	tracker := &checksum.Tracker{}
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < inputs; i += workers {
				var got, want corev1.PodTemplateSpec
				input := checksum.IncludeSecret(inputName(i))
				err := errors.Join(
					checksum.Stamp(t.Context(), reader, env.Namespace, &got, input, checksum.Track(tracker, owner(inputName(i))), checksum.ByVersion(metadata)),
					checksum.Stamp(t.Context(), env.Client, env.Namespace, &want, input))
				if err != nil || !cmp.Equal(got.Annotations, want.Annotations) {
					t.Errorf("%s: by version it is %v, want %v; the error is %v", inputName(i), got.Annotations, want.Annotations, err)
				}
			}
		})
	}
	group.Wait()
	if pages != 4 {
		t.Errorf("the workers have read %d pages between them, want 4", pages)
	}
}

// Once a call has seen the server's latest state, no version that the cache shows on its way there may count.
func TestReadAheadDoesNotTakeAChecksumBack(t *testing.T) {
	name := inputName(50)
	remove := func(s *pagingServer) { must(s.t, s.server.Delete(s.t.Context(), secret(name))) }
	for _, test := range []struct {
		name                  string
		beforePage, afterPage func(*pagingServer)
		sendsDeleteEvent      bool
	}{
		{
			name:       "changed before its page and deleted after it",
			beforePage: func(s *pagingServer) { s.put(secret(name, "password=paged")) },
			afterPage:  remove,
		},
		{
			name:             "re-created before its page and changed after it",
			beforePage:       func(s *pagingServer) { remove(s); s.put(secret(name, "password=paged")) },
			afterPage:        func(s *pagingServer) { s.put(secret(name, "password=latest")) },
			sendsDeleteEvent: true,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newPagingServer(t, 100)
				test.beforePage(s)
				paged := secret(name)
				must(t, s.server.Get(t.Context(), client.ObjectKeyFromObject(paged), paged))
				s.stampRange(0, 40)
				test.afterPage(s)
				s.expect(checksum.IncludeSecret(name))

				if test.sendsDeleteEvent {
					queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
					defer queue.ShutDown()
					s.tracker.Secrets().Delete(t.Context(), event.DeleteEvent{Object: secret(name)}, queue)
				}
				s.shown[name] = paged.ObjectMeta
				s.expect(checksum.IncludeSecret(name))
			})
		})
	}
}

func TestReadAheadDoesNotBringBackAnInputDeletedDuringThePaging(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newPagingServer(t, 100)
		input := checksum.IncludeSecret(inputName(0))
		s.stampRange(1, 31)
		reader := slowReader{Reader: s.server, beforeRequest: func() {
			s.stampRange(31, 32) // another worker pages
			must(t, s.server.Delete(t.Context(), secret(inputName(0))))
		}}
		s.outcome(reader, input, checksum.Track(s.tracker, owner("app")), checksum.ByVersion(metadataCache{s.versioned}))
		s.expect(input)
	})
}
