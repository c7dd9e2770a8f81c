package marks

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// DigestPath leads to [DigestAnnotation].
var DigestPath = AnnotationPath(DigestAnnotation)

// A Digest says which intent an object was last written for.
type Digest struct {
	// Content is a [ContentDigest].
	Content string
	// Location is a [LocationDigest], which tells an object that was restored
	// from a backup from someone's copy of it. Release 1 stored none.
	Location string
	// ZeroReplicas says that the intent had `replicas: 0`. It is stored only with a Location.
	ZeroReplicas bool
	// Ignored is an [IgnoredDigest] if an apply has carried an ignored part of an atomic value, such as one
	// toleration. That part is ours from then on, so nothing else shows that it must go once it is no longer ignored.
	Ignored string
}

// DigestOf returns the digest in obj's annotation, or the zero value.
func DigestOf(obj client.Object) Digest { return parseDigest(obj.GetAnnotations()[DigestAnnotation]) }

// DigestField is the start of a field that no object has, under f:metadata in our entry. The rest
// is the digest, where the annotation is not to change. The next apply drops the field.
const DigestField = "f:" + DigestAnnotation + "="

// DigestInEntry returns the digest in the manager's entry, if there is one.
func DigestInEntry(entries []metav1.ManagedFieldsEntry, manager string) (_ Digest, exists bool) {
	ours := OurEntry(entries, manager)
	if ours < 0 {
		return Digest{}, false
	}
	_, rest, exists := bytes.Cut(fieldset.Raw(&entries[ours]), []byte(`"`+DigestField))
	text, _, _ := bytes.Cut(rest, []byte(`"`))
	return parseDigest(string(text)), exists
}

func parseDigest(text string) (d Digest) {
	d.Content, d.Ignored, _ = strings.Cut(text, "+")
	d.Content, d.Location, _ = strings.Cut(d.Content, ".")
	d.Location, d.ZeroReplicas = strings.CutSuffix(d.Location, ".0")
	return d
}

// String returns the value of [DigestAnnotation].
func (d Digest) String() string {
	text := d.Content
	if d.Location != "" {
		text += "." + d.Location
		if d.ZeroReplicas {
			text += ".0"
		}
	}
	if d.Ignored != "" {
		text += "+" + d.Ignored
	}
	return text
}

// buffers saves a tenth of what finding an object unchanged allocates.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// ContentDigest hashes content, the form of its owner reference, its policy, and the paths of the nulls that the server
// does not store. It leaves out who the owner is, so that it survives a restore from backup.
func ContentDigest(content *tree.Node, owner *metav1.OwnerReference, policy Policy, nulls []string) string {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	data := content.AppendJSON((*buffer)[:0])
	if owner != nil {
		data = append(data, "\nowner"...)
		if ptr.Deref(owner.Controller, false) {
			data = append(data, " controller"...)
		}
		if ptr.Deref(owner.BlockOwnerDeletion, false) {
			data = append(data, " blocking"...)
		}
	}
	if policy != "" {
		data = append(data, "\npolicy "+policy...)
	}
	for _, path := range nulls {
		data = append(data, "\nnull "+path...)
	}
	*buffer = data
	sum := sha256.Sum256(data)
	return "1-" + hex.EncodeToString(sum[:16])
}

// TemplateDigest hashes a pod template.
func TemplateDigest(template *tree.Node) string { return nameHash(string(template.AppendJSON(nil))) }

// LocationDigest hashes the kind, namespace and name that an object is written under.
func LocationDigest(kind schema.GroupKind, namespace, name string) string {
	return shortDigest(kind.Group + "/" + kind.Kind + "/" + namespace + "/" + name)
}

// IgnoredDigest hashes ignored paths, whatever their order.
func IgnoredDigest(paths []tree.Path) string {
	texts := make([]string, len(paths))
	for index, path := range paths {
		texts[index] = path.String()
	}
	slices.Sort(texts)
	return shortDigest(strings.Join(slices.Compact(texts), "\n"))
}

func shortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}

// HasItsOwnDigest reports whether obj has a digest that was written for it, and not copied from another object.
func HasItsOwnDigest(kind schema.GroupKind, obj client.Object) bool {
	return DigestOf(obj).Location == LocationDigest(kind, obj.GetNamespace(), obj.GetName())
}

// HasDigestOfAnother reports whether obj has a digest that names another location.
func HasDigestOfAnother(kind schema.GroupKind, obj client.Object) bool {
	return DigestOf(obj).Location != "" && !HasItsOwnDigest(kind, obj)
}

// IsCopy reports whether obj was copied from another object, and shows no apply of the manager since.
func IsCopy(kind schema.GroupKind, obj client.Object, manager string) bool {
	// Where the digest is ignored, an apply leaves the original's in place, and does not own it.
	entries := obj.GetManagedFields()
	ours := OurEntry(entries, manager)
	wasAppliedWithoutDigest := ours >= 0 && !OwnsDigest(&entries[ours])
	return HasDigestOfAnother(kind, obj) && !wasAppliedWithoutDigest
}
