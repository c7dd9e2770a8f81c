package ensure

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/intent"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// A handover is an object that we are replacing, saved in a ConfigMap or a Secret
// beside it. That holder lacks the set's label, so Prune does not see it. Its name,
// its label and the exported fields below are a stored format.
type handover struct {
	Owner types.UID `json:"owner,omitempty"`
	// Marked is false if a policy refused the annotation on the old object. The new one then gets none, as it might not come off.
	Marked bool `json:"marked,omitempty"`
	// Copy says that Object is to be created as it is; see copy.go.
	Copy   bool            `json:"copy,omitempty"`
	Object json.RawMessage `json:"object"`

	old    client.Object // Object, in the caller's Go type
	holder client.Object
	isVoid bool // it has been emptied, as it could not be deleted
}

const (
	handoverLabel = "workloadkit/handover" // has the value of SetLabel
	handoverKey   = "handover.json"
)

// handoverKind is Secret for content that those who may read ConfigMaps may not be meant to see.
func (c *call) handoverKind() schema.GroupVersionKind {
	if c.GroupKind == secretKind || kube.BuiltInType(c.gvk) == nil {
		return corev1.SchemeGroupVersion.WithKind("Secret")
	}
	return corev1.SchemeGroupVersion.WithKind("ConfigMap")
}

func (c *call) handoverResource() string { return strings.ToLower(c.handoverKind().Kind) + "s" }

// blankHolder has nothing but its kind and name. Requests about it take the context that is returned.
func (c *call) blankHolder(ctx context.Context) (*unstructured.Unstructured, context.Context) {
	sum := sha256.Sum256([]byte(c.set.label + "/" + c.Group + "/" + c.Kind + "/" + c.name))
	holder := &unstructured.Unstructured{}
	holder.SetGroupVersionKind(c.handoverKind())
	holder.SetNamespace(c.namespace)
	holder.SetName(fmt.Sprintf("workloadkit-handover-%x", sum[:10]))
	return holder, kube.WithoutSecretLogging(ctx, c.handoverKind().GroupKind())
}

func holderIdentity(holder client.Object) identity {
	return identity{holder.GetObjectKind().GroupVersionKind().GroupKind(), holder.GetNamespace(), holder.GetName()}
}

// rememberHolder serves mayHaveEarlierHandover.
func (c *call) rememberHolder(holder client.Object, isMissing bool) {
	if c.set.ensurer.filtered && c.GroupKind == secretKind {
		c.set.ensurer.memory.update(holderIdentity(holder), func(entry *cacheEntry) { entry.isMissingHandover = isMissing })
	}
}

// readHandover reads past the cache. It returns nil if there is none.
func (c *call) readHandover(ctx context.Context) (*handover, error) {
	holder, ctx := c.blankHolder(ctx)
	name := holder.GetKind() + " " + holder.GetName()
	err := c.getOther(ctx, holder)
	if apierrors.IsNotFound(err) {
		c.rememberHolder(holder, true)
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("looking for a saved copy of it: %w", err)
	}

	found := &handover{holder: holder, old: c.blank()}
	if holder.GetLabels()[handoverLabel] != c.set.label || !found.decode(holder) {
		return nil, fmt.Errorf("%s has the name of its saved copy, and is none; restore that, or delete it to go on without", name)
	}
	c.sources = append(c.sources, withKind(found.old, c.gvk))
	return found, nil
}

// decode gives no cause, as that could quote a Secret.
func (h *handover) decode(holder *unstructured.Unstructured) (ok bool) {
	text, _, err := unstructured.NestedString(holder.Object, "data", handoverKey)
	if err == nil && text == "" {
		h.isVoid = true
		return true
	}
	data := []byte(text)
	if err == nil && holder.GetKind() == secretKind.Kind {
		data, err = base64.StdEncoding.DecodeString(text)
	}
	return err == nil && json.Unmarshal(data, h) == nil && utiljson.Unmarshal(h.Object, h.old) == nil && h.old.GetUID() != ""
}

// voidHandover empties a holder that a policy does not let us delete. The object
// must not be held up by that, nor a later one inherit from it.
func (c *call) voidHandover(ctx context.Context, refusal error) {
	target, quiet := c.blankHolder(ctx)
	e := c.set.ensurer
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"data":{%q:""}}`, c.handover.holder.GetUID(), handoverKey)
	err := e.client.Patch(quiet, target, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(e.manager), unobserved{})
	log.FromContext(c.callerContext).Error(refusal, "Cannot delete a saved copy; delete it by hand",
		"object", c.String(), "kind", target.GetKind(), "name", target.GetName(), "emptied", err == nil)
}

func (c *call) createHandover(ctx context.Context, d deletion, isMarked bool, opts ...client.CreateOption) (*handover, error) {
	saved := &handover{Owner: c.set.ownerUID(), Marked: isMarked, Copy: d.copy != nil, old: withOwnPolicy(d.live)}
	if saved.Copy {
		saved.old = d.copy
	}
	var err error
	saved.Object, err = json.Marshal(saved.old)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(saved)
	if err != nil {
		return nil, err
	}

	holder, ctx := c.blankHolder(ctx)
	holder.SetLabels(map[string]string{handoverLabel: c.set.label})
	holder.SetAnnotations(map[string]string{"kubernetes.io/description": "Holds " + c.String() + " while that is being replaced. It is removed afterwards."})
	if c.wantsReference() {
		holder.SetOwnerReferences([]metav1.OwnerReference{*c.set.plainReference()})
	}
	text := string(data)
	if holder.GetKind() == secretKind.Kind {
		text = base64.StdEncoding.EncodeToString(data)
	}
	holder.Object["data"] = map[string]any{handoverKey: text}

	e := c.set.ensurer
	c.rememberHolder(holder, false)
	if err := e.client.Create(ctx, holder, append(opts, client.FieldOwner(e.manager), unobserved{})...); err != nil {
		if isDeniedByAdmission(err) {
			err = newRedactor(intent.Confidential(c.handoverKind(), holder)).redactError(err)
		}
		return nil, fmt.Errorf("saving a copy of it: %w", err)
	}
	saved.holder = holder
	return saved, nil
}
