package ensure

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Generate fills a key of a Secret with what generate returns, such as [Random],
// but only if the Secret lacks that key when it is read past the cache. A value that
// someone has set by hand stays, and deleting the key rotates it. Of two processes
// that race, both end with the value that was stored first.
//
// The result's Object has the real values. The desired Secret must not have the key,
// and [Ignore] and [CreateOnly] must not cover it. Like any field that you drop, the
// key is removed by the first call that no longer names it.
func Generate(key string, generate func() ([]byte, error)) Option {
	return func(o *options) {
		o.err = errors.Join(o.err, o.checkKey("Generate", key, generate != nil))
		o.generated = append(o.generated, generatedKey{key, generate})
	}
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
	return func(o *options) {
		o.err = errors.Join(o.err, o.checkKey("Derive", key, derive != nil))
		o.derived = append(o.derived, derivedKey{key, derive})
	}
}

type generatedKey struct {
	name     string
	generate func() ([]byte, error)
}

type derivedKey struct {
	name   string
	derive func(data map[string][]byte, stored []byte) ([]byte, error)
}

func (o *options) fillsKeys() bool { return len(o.generated)+len(o.derived) > 0 }

func (o *options) filledKeys() (names []string) {
	for _, key := range o.generated {
		names = append(names, key.name)
	}
	for _, key := range o.derived {
		names = append(names, key.name)
	}
	return names
}

func (o *options) checkKey(option, key string, hasFunction bool) error {
	problems := validation.IsConfigMapKey(key)
	switch {
	case len(problems) > 0:
		return fmt.Errorf("ensure.%s cannot fill the key %q: %s", option, key, strings.Join(problems, "; "))
	case !hasFunction:
		return fmt.Errorf("the function of ensure.%s for the key %q is nil; pass one", option, key)
	case slices.Contains(o.filledKeys(), key):
		return fmt.Errorf("the key %q is generated or derived twice; drop one of the options", key)
	}
	return nil
}

func (o *options) ignoresKey(key string) bool {
	return o.ignores("data", key) || o.ignores("stringData", key)
}

// completeSecret adds the generated and the derived keys to the desired Secret. The write
// is pinned to the version that their values came from, which settles a race.
func (c *call) completeSecret(live client.Object) error {
	desired, err := copyGiven[*corev1.Secret](c)
	if err != nil {
		return err
	}
	data := map[string][]byte{}
	maps.Copy(data, desired.Data)
	for key, value := range desired.StringData {
		data[key] = []byte(value)
	}
	for _, key := range c.filledKeys() {
		_, isDesired := data[key]
		if isDesired {
			return fmt.Errorf("the key %q is in the desired Secret, and is also generated or derived; drop one of the two", key)
		}
		if c.ignoresKey(key) {
			return fmt.Errorf("the key %q is generated or derived, and also ignored, so it might never be stored; "+
				"leave it out of ensure.Ignore, and drop ensure.CreateOnly", key)
		}
	}

	if live == nil {
		live = c.replacedObject()
	}
	var stored map[string][]byte
	if live != nil {
		secret, err := as[*corev1.Secret](live)
		if err != nil {
			return err
		}
		stored = secret.Data
		c.takeIgnoredValues(data, stored)
	}
	if err := c.generateKeys(data, stored); err != nil {
		return err
	}
	return c.deriveKeys(data, stored)
}

// takeIgnoredValues makes data say what the Secret will hold, whatever is desired for its ignored keys.
func (c *call) takeIgnoredValues(data, stored map[string][]byte) {
	maps.DeleteFunc(data, func(key string, _ []byte) bool { return c.ignoresKey(key) })
	for key, value := range stored {
		if c.ignoresKey(key) {
			data[key] = value
		}
	}
}

func (c *call) generateKeys(data, stored map[string][]byte) error {
	for _, key := range c.generated {
		value, isStored := stored[key.name]
		// The cache may be behind, or its transform may have emptied the Secret.
		if len(value) == 0 && !c.direct {
			return errReadAgain
		}
		if !isStored {
			var err error
			value, err = key.generate()
			if err != nil {
				return fmt.Errorf("generating the key %q: %w", key.name, err)
			}
			if len(value) == 0 {
				return fmt.Errorf("the function of ensure.Generate for the key %q returned nothing; make it return a value or an error", key.name)
			}
		}
		if err := c.fillKey(data, key.name, value); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) deriveKeys(data, stored map[string][]byte) error {
	for _, key := range c.derived {
		// The function gets copies, as the values may be the caller's or the cache's own.
		given := make(map[string][]byte, len(data))
		for name, value := range data {
			given[name] = bytes.Clone(value)
		}
		value, err := key.derive(given, bytes.Clone(stored[key.name]))
		if err != nil && !c.direct {
			return errReadAgain
		}
		if err != nil {
			return fmt.Errorf("deriving the key %q: %w", key.name, err)
		}
		if err := c.fillKey(data, key.name, value); err != nil {
			return err
		}
	}
	return nil
}

// fillKey puts a value into c.desired at once, so that it is struck out of any later error.
func (c *call) fillKey(data map[string][]byte, key string, value []byte) error {
	data[key] = append([]byte{}, value...)
	switch desired := c.desired.(type) {
	case *corev1.Secret:
		if desired.Data == nil {
			desired.Data = map[string][]byte{}
		}
		desired.Data[key] = data[key]
	case *unstructured.Unstructured:
		if desired.Object["data"] == nil {
			delete(desired.Object, "data")
		}
		return unstructured.SetNestedField(desired.Object, base64.StdEncoding.EncodeToString(value), "data", key)
	}
	return nil
}
