package stateful

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// Keys is the step that fills the generated and the derived keys of a Secret. The
// write is pinned to the version that their values came from, which settles a race.
type Keys struct {
	generated []generatedKey
	derived   []derivedKey
	names     sets.Set[string] // of both
}

type generatedKey struct {
	name     string
	generate func() ([]byte, error)
}

type derivedKey struct {
	name   string
	derive func(data map[string][]byte, stored []byte) ([]byte, error)
}

// Generate adds a key that is filled once.
func (k *Keys) Generate(name string, generate func() ([]byte, error)) error {
	err := k.add("Generate", name, generate != nil)
	k.generated = append(k.generated, generatedKey{name, generate})
	return err
}

// Derive adds a key that is worked out in every call.
func (k *Keys) Derive(name string, derive func(data map[string][]byte, stored []byte) ([]byte, error)) error {
	err := k.add("Derive", name, derive != nil)
	k.derived = append(k.derived, derivedKey{name, derive})
	return err
}

func (k *Keys) add(option, name string, hasFunction bool) error {
	problems := validation.IsConfigMapKey(name)
	switch {
	case len(problems) > 0:
		return fmt.Errorf("ensure.%s cannot fill the key %q: %s", option, name, strings.Join(problems, "; "))
	case !hasFunction:
		return fmt.Errorf("the function of ensure.%s for the key %q is nil; pass one", option, name)
	case k.names.Has(name):
		return fmt.Errorf("the key %q is generated or derived twice; drop one of the options", name)
	case k.names == nil:
		k.names = sets.New[string]()
	}
	k.names.Insert(name)
	return nil
}

// generatedIn returns the keys that earlier calls have generated in a Secret, which may be nil.
func generatedIn(secret client.Object) []string {
	if secret == nil {
		return nil
	}
	return strings.FieldsFunc(secret.GetAnnotations()[marks.GeneratedAnnotation], func(r rune) bool { return r == ',' })
}

// retain makes Retain the default for a Secret that has generated keys.
func (k *Keys) retain(a *replace.Attempt) {
	if len(k.generated) > 0 || len(generatedIn(a.Previous())) > 0 {
		a.HasGeneratedKeys = true
		if !a.Child.Policy.IsDisposable() {
			a.Child.Policy = marks.Retain
		}
	}
}

// retainGenerated is the step that does so before the Secret's owner references are judged.
type retainGenerated struct{ *Keys }

func (s retainGenerated) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error) {
	s.retain(a)
	return rest.ensure(ctx, a, desired)
}

func (k *Keys) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error) {
	if k.retain(a); !a.HasGeneratedKeys { // a saved copy may have been found since
		return rest.ensure(ctx, a, desired)
	}
	secret, err := converge.Edit[*corev1.Secret](&desired)
	if err != nil {
		return converge.Outcome{}, err
	}
	desired.HasLiveValues = true
	f := filling{live: a.Live, desired: desired, data: map[string][]byte{}}
	err = f.start(secret, a.Previous(), sets.List(k.names))
	for _, key := range k.generated {
		if err == nil {
			err = f.generate(key)
		}
	}
	for _, name := range generatedIn(a.Previous()) {
		if err == nil && !k.names.Has(name) {
			err = f.keep(name)
		}
	}
	for _, key := range k.derived {
		if err == nil {
			err = f.derive(key)
		}
	}
	if err != nil {
		return converge.Outcome{}, err
	}
	desired.GeneratedKeys = strings.Join(slices.Sorted(slices.Values(f.generated)), ",")
	return rest.ensure(ctx, a, desired)
}

// A filling is a desired Secret whose keys are being filled.
type filling struct {
	live      kubeio.Live
	desired   converge.Desired
	data      map[string][]byte // what the Secret will hold
	stored    map[string][]byte
	generated []string
}

func (f *filling) ignores(key string) bool {
	return f.desired.Ignores("data", key) || f.desired.Ignores("stringData", key)
}

// start takes the values of the desired Secret and, for its ignored keys, those of the previous one. That may be nil.
func (f *filling) start(secret *corev1.Secret, previous client.Object, toFill []string) error {
	maps.Copy(f.data, secret.Data)
	for key, value := range secret.StringData {
		f.data[key] = []byte(value)
	}
	for _, key := range toFill {
		if _, isDesired := f.data[key]; isDesired {
			return fmt.Errorf("the key %q is in the desired Secret, and is also generated or derived; drop one of the two", key)
		}
		if f.ignores(key) {
			return wayout.ForAuthor(fmt.Errorf("the key %q is generated or derived, and also ignored, so it might never be stored", key),
				"leave it out of ensure.Ignore, and drop ensure.CreateOnly")
		}
	}
	if previous == nil {
		return nil
	}
	stored, err := kubeio.As[*corev1.Secret](previous)
	if err != nil {
		return err
	}
	f.stored = stored.Data
	maps.DeleteFunc(f.data, func(key string, _ []byte) bool { return f.ignores(key) })
	for key, value := range f.stored {
		if f.ignores(key) {
			f.data[key] = value
		}
	}
	return nil
}

// keep fills in a generated key that the call does not name, unless it has been deleted or the caller has a value for it.
func (f *filling) keep(name string) error {
	value, isStored := f.stored[name]
	if _, stale := f.live.Fresh(); stale != nil && len(value) == 0 {
		return stale
	}
	if _, isDesired := f.data[name]; !isStored || isDesired && !f.ignores(name) {
		return nil
	}
	f.generated = append(f.generated, name)
	return f.fill(name, value)
}

func (f *filling) generate(key generatedKey) error {
	f.generated = append(f.generated, key.name)
	value, isStored := f.stored[key.name]
	// The cache may be behind, or its transform may have emptied the Secret.
	if _, stale := f.live.Fresh(); stale != nil && len(value) == 0 {
		return stale
	}
	if isStored {
		return f.fill(key.name, value)
	}
	value, err := key.generate()
	if err != nil {
		return fmt.Errorf("generating the key %q: %w", key.name, err)
	}
	if len(value) == 0 {
		return fmt.Errorf("the function of ensure.Generate for the key %q returned nothing; make it return a value or an error", key.name)
	}
	return f.fill(key.name, value)
}

func (f *filling) derive(key derivedKey) error {
	// The function gets copies, as the values may be the caller's or the cache's own.
	given := make(map[string][]byte, len(f.data))
	for name, value := range f.data {
		given[name] = bytes.Clone(value)
	}
	value, err := key.derive(given, bytes.Clone(f.stored[key.name]))
	if err != nil {
		_, stale := f.live.Fresh()
		return cmp.Or(stale, fmt.Errorf("deriving the key %q: %w", key.name, f.withoutValues(err)))
	}
	return f.fill(key.name, value)
}

// minStruck is the shortest value to be struck out. Shorter ones occur in any message, and striking them out would show what they are.
const minStruck = 4

// withoutValues strikes the Secret's values out of the error of a caller's function. The result matches what that matches.
func (f *filling) withoutValues(err error) error {
	message := err.Error()
	values := slices.AppendSeq(slices.Collect(maps.Values(f.data)), maps.Values(f.stored))
	slices.SortFunc(values, func(a, b []byte) int { return len(b) - len(a) }) // a URL before the password in it
	for _, value := range values {
		text := strings.TrimSpace(string(value))
		for _, form := range []string{
			text, strings.Trim(strconv.Quote(text), `"`), url.QueryEscape(text), base64.StdEncoding.EncodeToString(value), hex.EncodeToString(value), fmt.Sprintf("%d", value),
		} {
			if len(text) >= minStruck {
				message = strings.ReplaceAll(message, form, "<redacted>")
			}
		}
	}
	if message == err.Error() {
		return err
	}
	return &struckError{message, err}
}

type struckError struct {
	message  string
	original error
}

func (e *struckError) Error() string        { return e.message }
func (e *struckError) Is(target error) bool { return errors.Is(e.original, target) }

// fill puts a value into the desired Secret.
func (f *filling) fill(key string, value []byte) error {
	f.data[key] = append([]byte{}, value...)
	switch secret := f.desired.Object.(type) {
	case *corev1.Secret:
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[key] = f.data[key]
	case *unstructured.Unstructured:
		if secret.Object["data"] == nil {
			delete(secret.Object, "data")
		}
		return unstructured.SetNestedField(secret.Object, base64.StdEncoding.EncodeToString(value), "data", key)
	}
	return nil
}
