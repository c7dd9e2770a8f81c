package checksum_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
)

// versioned is a server whose requests are counted, and a cache of its metadata that catches up when told to.
type versioned struct {
	t        *testing.T
	server   *ensuretest.Client
	shown    map[string]metav1.ObjectMeta // of Secrets
	tracker  *checksum.Tracker
	requests int
}

func newVersioned(t *testing.T) *versioned {
	return &versioned{t: t, server: ensuretest.NewClient(t, nil), tracker: &checksum.Tracker{}}
}

func (v *versioned) put(s *corev1.Secret) {
	err := v.server.Update(v.t.Context(), s)
	if err != nil {
		must(v.t, v.server.Create(v.t.Context(), s))
	}
}

func (v *versioned) catchUp() {
	var list corev1.SecretList
	must(v.t, v.server.List(v.t.Context(), &list))
	v.shown = map[string]metav1.ObjectMeta{}
	for _, s := range list.Items {
		v.shown[s.Name] = s.ObjectMeta
	}
}

type metadataCache struct{ *versioned }

func (c metadataCache) Get(ctx context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	shown, exists := c.shown[key.Name]
	if !exists {
		return clientWith().Get(ctx, key, obj)
	}
	obj.(*metav1.PartialObjectMetadata).ObjectMeta = shown
	return nil
}

func (c metadataCache) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	metadata, wanted := list.(*metav1.PartialObjectMetadataList), (&client.ListOptions{}).ApplyOptions(opts).LabelSelector
	for _, shown := range c.shown {
		if wanted == nil || wanted.Matches(labels.Set(shown.Labels)) {
			metadata.Items = append(metadata.Items, metav1.PartialObjectMetadata{ObjectMeta: shown})
		}
	}
	return nil
}

func (metadataCache) IndexField(context.Context, client.Object, string, client.IndexerFunc) error {
	return nil
}

// countedReader counts lists. It cannot get a Secret, for which the operator may lack the right.
type countedReader struct{ *versioned }

func (r countedReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if _, isSecret := obj.(*corev1.Secret); isSecret {
		return apierrors.NewForbidden(corev1.Resource("secrets"), key.Name, errors.New("no"))
	}
	return r.server.Get(ctx, key, obj, opts...)
}

func (r countedReader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	r.requests++
	return r.server.List(ctx, list, opts...)
}

func (v *versioned) outcome(r client.Reader, opts ...checksum.Option) string {
	template := &corev1.PodTemplateSpec{}
	err := checksum.Stamp(v.t.Context(), r, shop, template, opts...)
	return fmt.Sprint(template.Annotations, err)
}

// expect compares with a Stamp that reads everything from the server. It returns the number of requests.
func (v *versioned) expect(opts ...checksum.Option) int {
	v.t.Helper()
	v.requests = 0
	byVersion := options{checksum.Track(v.tracker, owner("app")), checksum.ByVersion(metadataCache{v})}
	got, want := v.outcome(countedReader{versioned: v}, append(byVersion, opts...)...), v.outcome(v.server, opts...)
	if got != want {
		v.t.Fatalf("by version it is %s, want %s", got, want)
	}
	return v.requests
}

func TestByVersionRequests(t *testing.T) {
	v := newVersioned(t)
	whole, oneKey := checksum.IncludeSecret("db"), checksum.IncludeSecret("db", "user")
	put := func(s *corev1.Secret) func() { return func() { v.put(s) } }
	for _, step := range []struct {
		name     string
		before   []func()
		input    checksum.Option
		requests int
	}{
		{"a missing input", nil, whole, 0},
		{"a new input", []func(){put(secret("db", "user=a", "password=1")), v.catchUp}, whole, 1},
		{"the same again", nil, whole, 0},
		{"other keys of it", nil, oneKey, 1},
		{"the first keys again", nil, whole, 0},
		{"a key that it lacks", nil, checksum.IncludeSecret("db", "token"), 0},
		{"a server that is ahead of the cache", []func(){put(secret("db", "password=2")), v.catchUp, put(secret("db", "password=3"))}, whole, 1},
		{"a cache that is still behind", nil, whole, 0},
		{"a cache that has caught up", []func(){v.catchUp}, whole, 0},
		{"a restart", []func(){func() { v.tracker = &checksum.Tracker{} }}, whole, 1},
		{"an input that the cache still shows", []func(){put(secret("db")), v.catchUp, func() { must(t, v.server.Delete(t.Context(), secret("db"))) }}, whole, 1},
	} {
		for _, do := range step.before {
			do()
		}
		if got := v.expect(step.input); got != step.requests {
			t.Errorf("%s costs %d requests, want %d", step.name, got, step.requests)
		}
	}
}

func TestByVersionGivesTheSameChecksumAfterAnyHistory(t *testing.T) {
	v, random := newVersioned(t), rand.New(rand.NewPCG(1, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 500 {
		name := pick("a", "b", "c")
		switch random.IntN(4) {
		case 0:
			must(t, client.IgnoreNotFound(v.server.Delete(t.Context(), secret(name))))
		case 1, 2:
			v.put(labelled(secret(name, pick("x=1", "x=2", "y=1"), pick("y=1", "z=")), pick("", "for=web")))
		}
		v.catchUp()

		var opts options
		for range 1 + random.IntN(3) {
			name, keys := pick("a", "b", "c"), strings.Fields(pick("", "", "x", "y z"))
			choices := options{
				checksum.IncludeSecret(name, keys...), checksum.OptionalSecret(name, keys...),
				checksum.ExcludeSecret(name, keys...), checksum.SelectSecrets(selector("for=web")),
			}
			opts = append(opts, choices[random.IntN(len(choices))])
		}
		v.expect(opts...)
		if again := v.expect(opts...); again != 0 {
			t.Fatalf("the same call again costs %d requests", again)
		}
	}
}

// slowReader lets a test act while a request is under way.
type slowReader struct {
	client.Reader
	beforeReply func()
}

func (r slowReader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	defer r.beforeReply()
	return r.Reader.List(ctx, list, opts...)
}

func TestALateReplyDoesNotTakeAChecksumBack(t *testing.T) {
	for name, change := range map[string]func(*versioned){
		"changed": func(v *versioned) { v.put(secret("db", "password=2")) },
		"deleted": func(v *versioned) { must(v.t, v.server.Delete(v.t.Context(), secret("db"))) },
	} {
		t.Run(name, func(t *testing.T) {
			v, input := newVersioned(t), checksum.IncludeSecret("db")
			v.put(secret("db", "password=1"))
			v.catchUp()
			reader := slowReader{Reader: v.server, beforeReply: func() {
				change(v)
				v.expect(input)
			}}
			v.outcome(reader, input, checksum.Track(v.tracker, owner("slow")), checksum.ByVersion(metadataCache{v}))
			v.expect(input)
		})
	}
}

func TestByVersionRefuses(t *testing.T) {
	v := newVersioned(t)
	for wayOut, opts := range map[string]options{
		"give checksum.Track too": {checksum.ByVersion(metadataCache{v})},
		"the cache is nil":        {checksum.ByVersion(nil), checksum.Track(v.tracker, owner("app"))},
	} {
		if got := v.outcome(v.server, opts...); !strings.Contains(got, wayOut) {
			t.Errorf("got %s, want %q", got, wayOut)
		}
	}
}
