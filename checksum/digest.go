package checksum

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// This file is the stored format. Any change to the bytes that it hashes
// restarts the pods of every user.

const formatName = "workloadkit/checksum/v1"

// Secret returns the SHA-256 digest, in hex, of the given keys of s, or of all
// its keys if none are given. Keys that s lacks are skipped, and a nil s is
// empty. StringData counts as it would once stored. Metadata and type do not
// count.
//
// Whoever sees the digest can test guesses at the values against it. That is not
// so for the checksum of [Stamp].
func Secret(s *corev1.Secret, keys ...string) string {
	return secretContent(s).hexDigest(keys)
}

// ConfigMap returns the SHA-256 digest, in hex, of the given keys of c, or of
// all its keys if none are given. Keys that c lacks are skipped, and a nil c is
// empty. Data and BinaryData count alike. Metadata does not count.
func ConfigMap(c *corev1.ConfigMap, keys ...string) string {
	return configMapContent(c).hexDigest(keys)
}

// content is a read-only view of an object's keys and values. It shares the
// object's maps, which may be those of an informer's cache.
type content struct {
	text   map[string]string // wins over binary, as stringData does over data
	binary map[string][]byte
}

func secretContent(s *corev1.Secret) content {
	if s == nil {
		return content{}
	}
	return content{text: s.StringData, binary: s.Data}
}

func configMapContent(c *corev1.ConfigMap) content {
	if c == nil {
		return content{}
	}
	return content{text: c.Data, binary: c.BinaryData}
}

func (c content) has(key string) bool {
	_, isText := c.text[key]
	_, isBinary := c.binary[key]
	return isText || isBinary
}

func (c content) keys() []string {
	keys := make([]string, 0, len(c.text)+len(c.binary))
	for key := range c.text {
		keys = append(keys, key)
	}
	for key := range c.binary {
		keys = append(keys, key)
	}
	return keys
}

func (c content) hexDigest(keys []string) string {
	if len(keys) == 0 {
		keys = c.keys()
	} else {
		keys = slices.Clone(keys)
	}
	sum := c.digest(keys)
	return hex.EncodeToString(sum[:])
}

// digest hashes those of keys that c has. It reorders keys.
func (c content) digest(keys []string) (sum [sha256.Size]byte) {
	slices.Sort(keys)
	h := sha256.New()
	var buffer [1024]byte
	for _, key := range slices.Compact(keys) {
		if text, ok := c.text[key]; ok {
			h.Write(appendHeader(buffer[:0], key, len(text)))
			// In pieces, as SHA-256 has no WriteString and a conversion would allocate up to 1 MiB.
			for len(text) > 0 {
				n := copy(buffer[:], text)
				h.Write(buffer[:n])
				text = text[n:]
			}
		} else if data, ok := c.binary[key]; ok {
			h.Write(appendHeader(buffer[:0], key, len(data)))
			h.Write(data)
		}
	}
	h.Sum(sum[:0])
	return sum
}

// appendHeader appends what precedes a value in a digest: its key and its length.
func appendHeader(b []byte, key string, length int) []byte {
	return binary.BigEndian.AppendUint64(appendField(b, key), uint64(length))
}

// A record is what one object adds to a checksum.
type record struct {
	objectID
	digest [sha256.Size]byte
	// isExcluded says that only keys that are included by name count, of an excluded object.
	isExcluded bool
}

// checksums are those that one content can have.
type checksums struct {
	current string
	// unkeyed is without UIDs, as earlier releases stored it.
	unkeyed string
	// withoutExcluded is unkeyed as they computed it, where an exclusion won over an included key.
	withoutExcluded string

	records []record // nil under HMAC, which needs no UIDs
}

// newChecksums takes records in order.
func newChecksums(records []record, namespace string, hmacKey []byte, secrets uids) checksums {
	c := checksums{unkeyed: combine(records, namespace, hmacKey)}
	c.withoutExcluded = c.unkeyed
	if isExcluded := func(r record) bool { return r.isExcluded }; slices.ContainsFunc(records, isExcluded) {
		c.withoutExcluded = combine(slices.DeleteFunc(slices.Clone(records), isExcluded), namespace, hmacKey)
	}
	if hmacKey == nil {
		c.records = records
	}
	c.current = c.keyedBy(secrets)
	return c
}

// keyedBy returns the checksum that the content has in Secrets with these UIDs.
func (c checksums) keyedBy(secrets uids) string {
	var key []byte
	for _, r := range c.records {
		if uid := secrets[r.name]; r.kind == kindSecret && uid != "" {
			key = appendField(key, string(uid))
		}
	}
	if key == nil {
		return c.unkeyed
	}
	h := hmac.New(sha256.New, key)
	h.Write([]byte(c.unkeyed))
	return hex.EncodeToString(h.Sum(nil))
}

// standInUID is for a Secret that is yet to be created. The next call of this process ties the stamp to the real one.
var standInUID = types.UID(rand.Text())

func (c checksums) provisional() string {
	secrets := uids{}
	for _, r := range c.records {
		secrets[r.name] = standInUID
	}
	return c.keyedBy(secrets)
}

// uids are those of Secrets, by name.
type uids map[string]types.UID

func combine(records []record, namespace string, hmacKey []byte) string {
	message := appendField(make([]byte, 0, 128*(len(records)+1)), formatName)
	h := sha256.New()
	if hmacKey != nil {
		// Without the namespace, a tenant could have the operator stamp guesses at
		// another tenant's Secret, and compare the results.
		h = hmac.New(sha256.New, hmacKey)
		message = appendField(message, namespace)
	}
	for _, r := range records {
		message = append(appendFields(message, string(r.kind), r.name), r.digest[:]...)
	}
	h.Write(message)
	return hex.EncodeToString(h.Sum(nil))
}

func appendField(b []byte, s string) []byte {
	return append(binary.BigEndian.AppendUint64(b, uint64(len(s))), s...)
}

func appendFields(b []byte, fields ...string) []byte {
	for _, s := range fields {
		b = appendField(b, s)
	}
	return b
}
