package ensure_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/workloadkit/workloadkit/ensure"
)

func login(changes ...change) *corev1.Secret {
	return with(&corev1.Secret{ObjectMeta: web, Data: map[string][]byte{"user": []byte("app")}}, changes...)
}

// counting generates "hunter2-1", "hunter2-2" and so on.
func counting() func() ([]byte, error) {
	count := 0
	return func() ([]byte, error) {
		count++
		return fmt.Append(nil, "hunter2-", count), nil
	}
}

var deriveURL = ensure.Derive("url", func(data map[string][]byte, _ []byte) ([]byte, error) {
	return fmt.Appendf(nil, "%s:%s", data["user"], data["password"]), nil
})

func valuesOf(obj client.Object) map[string]string {
	values := map[string]string{}
	for key, value := range obj.(*corev1.Secret).Data {
		values[key] = string(value)
	}
	return values
}

func withoutKey(key string) change { return on(func(s *corev1.Secret) { delete(s.Data, key) }) }

func TestGeneratedKeys(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	type values = map[string]string
	first := values{"user": "app", "password": "hunter2-1", "url": "app:hunter2-1"}
	for _, tc := range []struct {
		name          string
		edit, desired change
		more          ensure.Option
		want          values
	}{
		{name: "nothing changes", want: first},
		{name: "a label is added", desired: label("a", "b"), want: first},
		{name: "a later release adds a key", more: ensure.Generate("token", counting()),
			want: values{"user": "app", "password": "hunter2-1", "url": "app:hunter2-1", "token": "hunter2-1"}},
		{name: "a value is set by hand", edit: data("password", "mine"), want: values{"user": "app", "password": "mine", "url": "app:mine"}},
		{name: "a key is deleted", edit: withoutKey("password"), want: values{"user": "app", "password": "hunter2-2", "url": "app:hunter2-2"}},
		{name: "a derived key is edited", edit: data("url", "theirs"), want: first},
		{name: "a desired value changes", desired: data("user", "root"), want: values{"user": "root", "password": "hunter2-1", "url": "root:hunter2-1"}},
		{name: "an ignored value is set by hand", edit: data("user", "theirs"), more: ensure.Ignore("stringData.user"),
			want: values{"user": "theirs", "password": "hunter2-1", "url": "theirs:hunter2-1"}},
		{name: "the Secret is recreated", desired: secretType("example.com/token"), more: ensure.Recreate(), want: first},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w, obj := w.sub(t), login(freshName())
			opts := []ensure.Option{deriveURL, ensure.Generate("password", counting())}
			equal(t, "created", first, valuesOf(w.ensure(obj, ensure.Created, opts...).Object))
			if tc.edit != nil {
				w.edit(editor, obj, tc.edit)
			}
			if tc.desired != nil {
				obj = with(obj, tc.desired)
			}
			opts = append(opts, tc.more)
			takeEvents, logged := w.listen()

			result, err := w.try(obj, opts...)
			must(t, err)
			equal(t, "the result", tc.want, valuesOf(result.Object))
			equal(t, "the live Secret", tc.want, valuesOf(w.live(obj)))
			w.settled(obj, opts...)
			told := fmt.Sprint(takeEvents(), logged, w.changes, result.Status, result.Changes, w.live(obj).GetAnnotations())
			if leaks(told) {
				t.Errorf("a value shows in %s", told)
			}
		})
	}
}

func TestGeneratedValueIsNeverOverwritten(t *testing.T) {
	theirs := map[string]string{"user": "app", "password": "theirs", "url": "app:theirs"}
	generateTheirs := ensure.Generate("password", func() ([]byte, error) { return []byte("theirs"), nil })
	expectTheirs := func(w *world, obj client.Object, opts ...ensure.Option) {
		w.t.Helper()
		result, err := w.try(obj, append(opts, ensure.Generate("password", counting()), deriveURL)...)
		must(w.t, err)
		equal(w.t, "the result", theirs, valuesOf(result.Object))
		equal(w.t, "the live Secret", theirs, valuesOf(w.live(obj)))
	}
	race := func(w *world) {
		w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if r.Method == http.MethodPatch {
				w.intercept = nil
				_, err := ensure.New(w.admin, manager).For(w.owner).Object(w.ctx, w.here(login()), generateTheirs, deriveURL)
				must(w.t, err)
			}
			return next.RoundTrip(r)
		}
		expectTheirs(w, login())
	}
	cacheShows := func(spoil func(client.Object) client.Object) func(*world) {
		return func(w *world) {
			w.ensure(login(), ensure.Created, generateTheirs, deriveURL)
			w.client = &frozen{Client: w.client, shows: spoil(w.live(login()))}
			w.restart()
			expectTheirs(w, login(label("a", "b")))
		}
	}
	eachInItsWorld(t, map[string]func(*world){
		"another process creates the Secret first": race,
		"another process adds the key first":       func(w *world) { w.ensure(login(), ensure.Created); race(w) },
		"the cache lacks the Secret":               cacheShows(func(client.Object) client.Object { return nil }),
		"the cache lacks the key":                  cacheShows(func(live client.Object) client.Object { return with(live, withoutKey("password")) }),
		"the cache masks the value":                cacheShows(func(live client.Object) client.Object { return with(live, data("password", "***")) }),
		"the Secret is adopted": func(w *world) {
			w.createAs(editor, login(data("password", "theirs")), nil)
			expectTheirs(w, login(), ensure.Adopt())
		},
	})
}

func TestGeneratedKeysOfOtherForms(t *testing.T) {
	eachInItsWorld(t, map[string]func(*world){
		"a salted hash is kept while it matches": func(w *world) {
			salts := 0
			opts := []ensure.Option{ensure.Generate("password", counting()), ensure.Derive("hash", func(data map[string][]byte, stored []byte) ([]byte, error) {
				if bytes.HasSuffix(stored, data["password"]) {
					return stored, nil
				}
				salts++
				return fmt.Appendf(nil, "%d$%s", salts, data["password"]), nil
			})}
			w.ensure(login(), ensure.Created, opts...)
			w.settled(login(), opts...)
			equal(w.t, "hash", "1$hunter2-1", valuesOf(w.live(login()))["hash"])
			w.edit(editor, login(), data("password", "mine"))
			w.converge(login(), opts...)
			equal(w.t, "it follows the password", true, strings.HasSuffix(valuesOf(w.live(login()))["hash"], "$mine"))
		},
		"unstructured, with stringData": func(w *world) {
			obj := asUnstructured(w.t, &corev1.Secret{ObjectMeta: web, StringData: map[string]string{"user": "app"}})
			opts := []ensure.Option{ensure.Generate("password", counting()), deriveURL}
			w.ensure(obj, ensure.Created, opts...)
			w.settled(obj, opts...)
			equal(w.t, "url", "app:hunter2-1", valuesOf(w.live(login()))["url"])
		},
		"a dry run": func(w *world) {
			result, err := w.set(ensure.DryRun()).Object(w.ctx, w.here(login()), ensure.Generate("password", counting()))
			must(w.t, err)
			equal(w.t, "password", "hunter2-1", valuesOf(result.Object)["password"])
			equal(w.t, "the live Secret", nil, w.live(login()))
			w.ensure(login(), ensure.Created)
			result, err = w.set(ensure.DryRun()).Object(w.ctx, w.here(login()), ensure.Generate("password", counting()))
			must(w.t, err)
			equal(w.t, "changes", []string{"data.password"}, slices.DeleteFunc(result.Changes, func(path string) bool { return strings.HasPrefix(path, "metadata.") }))
			w.equalsFreshCreate(login())
		},
	})
}

func TestRandom(t *testing.T) {
	first, err := ensure.Random(4000)()
	must(t, err)
	second, err := ensure.Random(4000)()
	must(t, err)
	characters := map[byte]bool{}
	for _, character := range first {
		characters[character] = true
	}
	equal(t, "length", 4000, len(first))
	equal(t, "only letters and digits", true, regexp.MustCompile(`^[A-Za-z0-9]+$`).Match(first))
	equal(t, "different characters", 62, len(characters))
	equal(t, "two are the same", false, bytes.Equal(first, second))
}

func TestMisusedOptions(t *testing.T) {
	type options = []ensure.Option
	password := ensure.Generate("password", counting())
	echo := ensure.Derive("url", func(data map[string][]byte, _ []byte) ([]byte, error) {
		return nil, errors.New("cannot use " + string(data["password"]))
	})
	for _, tc := range []struct {
		obj  client.Object
		opts options
		says string
	}{
		{configMap(), options{password}, "ConfigMap shop/web: ensure.Generate is only for a Secret"},
		{configMap(), options{deriveURL}, "ensure.Derive is only for a Secret"},
		{login(), options{ensure.Generate("a b", counting())}, `cannot fill the key "a b"`},
		{login(), options{ensure.Generate("a", nil)}, "is nil"},
		{login(), options{ensure.Derive("a", nil)}, "is nil"},
		{login(), options{password, password}, "twice"},
		{secret(), options{password}, "is in the desired Secret"},
		{login(), options{password, ensure.Ignore("data")}, "also ignored"},
		{login(), options{password, ensure.CreateOnly()}, "also ignored"},
		{login(), options{ensure.Generate("a", ensure.Random(0))}, "cannot draw 0 characters"},
		{login(), options{ensure.Generate("a", func() ([]byte, error) { return nil, nil })}, "returned nothing"},
		{login(), options{password, echo}, `deriving the key "url": cannot use <redacted>`},
		{deployment(), options{ensure.ReplaceStuckPods()}, "ensure.ReplaceStuckPods is only for a StatefulSet"},
		{deployment(), options{ensure.GrowClaims()}, "ensure.GrowClaims is only for a StatefulSet or a PersistentVolumeClaim"},
		{cronJob(), options{ensure.Once("1", new(string))}, "ensure.Once is only for a Job"},
		{job(), options{ensure.Once("", new(string))}, "the key of ensure.Once is empty"},
		{job(), options{ensure.Once("1", nil)}, "pass a pointer"},
		{job(), options{ensure.Once("1", new(string)), ensure.Recreate()}, "drop ensure.Recreate"},
		{job(), options{ensure.Once("1", new(string)), ensure.Ignore("metadata.annotations")}, "narrow ensure.Ignore"},
		{rawSecret(map[string]any{"a": func() {}}), options{password}, "cannot be sent"},
		{rawSecret(map[string]any{"a": []any{"b"}}), options{password}, "cannot be read as a *v1.Secret"},
	} {
		t.Run(tc.says, func(t *testing.T) {
			c, obj := fake.NewClientBuilder().Build(), tc.obj
			inShop(obj)
			_, err := ensure.Typed(t.Context(), ensure.New(c, manager).For(nil), obj, tc.opts...)
			mentions(t, err, tc.says)
			mentions(t, c.Get(t.Context(), client.ObjectKeyFromObject(obj), blank(obj)), "not found")
		})
	}
	_, err := ensure.Typed(t.Context(), nil, login())
	mentions(t, err, "Secret: the set is nil")
}
