package stateful

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// listVolumes lists by the selector's labels. A pod also mounts a claim that someone has made without them, which is looked for by its name.
func listVolumes(ctx context.Context, a *replace.Attempt, set *appsv1.StatefulSet, wanted templates) ([]volume, error) {
	claims, err := statefulset.Claims(ctx, &a.Reader, client.MatchingLabels(claimLabels(set)))
	listed := sets.New[string]()
	for i := range claims {
		listed.Insert(claims[i].Name)
	}
	first, end := statefulset.Ordinals(set)
	for template := range wanted {
		for ordinal := first; ordinal < min(end, first+int(set.Status.Replicas)) && err == nil; ordinal++ {
			var claim *corev1.PersistentVolumeClaim
			if name := fmt.Sprint(template, "-", set.Name, "-", ordinal); !listed.Has(name) {
				claim, err = statefulset.Claim(ctx, &a.Reader, name)
			}
			if claim != nil {
				claims = append(claims, *claim)
			}
		}
	}
	if err != nil {
		return nil, fmt.Errorf("listing its volume claims: %w", err)
	}
	return volumesOf(set, wanted, claims), nil
}

// volumesToChange lists a StatefulSet's volumes, unless it finds an obstacle to their change. That includes the way out.
func volumesToChange(ctx context.Context, a *replace.Attempt, set *appsv1.StatefulSet, wanted templates) (_ []volume, obstacle string, _ error) {
	volumes, err := listVolumes(ctx, a, set, wanted)
	if obstacle = findShrink(volumes); err != nil || obstacle != "" {
		return nil, obstacle, err
	}
	for _, v := range volumes {
		if obstacle, err := obstacleToChange(ctx, a, v); err != nil || obstacle != "" {
			return nil, obstacle, err
		}
	}
	obstacle, err = checkQuota(ctx, a, volumes)
	return volumes, obstacle, err
}

// findShrink describes a template that asks for less than all of its volumes were given. If one never got that size, it is taken back.
func findShrink(volumes []volume) string {
	for _, v := range volumes {
		before := sizeOf(&v.before)
		fellShort := func(other volume) bool {
			return other.template.Name == v.template.Name && other.claim.Status.Capacity.Storage().Cmp(before) < 0
		}
		if v.size.Cmp(before) < 0 && !slices.ContainsFunc(volumes, fellShort) {
			return fmt.Sprintf("claim template %s asks for %s after %s, and a volume cannot shrink; ask for the larger size again", v.template.Name, &v.size, &before)
		}
	}
	return ""
}

const allowExpansion = "; undo the change, or allow volume expansion in the class"

// obstacleToChange says why a claim can never follow its template as things are, or returns "".
func obstacleToChange(ctx context.Context, a *replace.Attempt, v volume) (string, error) {
	className := ptr.Deref(v.claim.Spec.StorageClassName, "")
	_, err := send(ctx, a, a.Writer.Try(), v)
	isFixed := kubeio.IsNotExpandable(err)
	// The server refuses any resize of a claim that is not bound yet, and a fake client none. Then only the class can tell.
	if err == nil && v.isTooSmall() {
		isFixed, err = isKnownNotToExpand(ctx, a, className)
	}
	switch {
	case !isFixed:
		return "", err
	case className == "":
		return fmt.Sprintf("claim %s cannot grow: it has no storage class that allows volume expansion"+allowExpansion, v.claim.Name), nil
	}
	return fmt.Sprintf("claim %s cannot grow: its storage class %s does not allow volume expansion"+allowExpansion, v.claim.Name, className), nil
}

// checkQuota has one claim ask, in a dry run, for all that those of its class are to gain. Each alone may fit where all do not.
func checkQuota(ctx context.Context, a *replace.Attempt, volumes []volume) (obstacle string, _ error) {
	growing := map[string][]volume{}
	for _, v := range volumes {
		if class := ptr.Deref(v.claim.Spec.StorageClassName, ""); v.isTooSmall() && v.isBound() {
			growing[class] = append(growing[class], v)
		}
	}
	for _, group := range growing {
		if len(group) == 1 {
			continue
		}
		probe := volume{claim: group[0].claim, size: sizeOf(group[0].claim).DeepCopy()}
		for _, v := range group {
			probe.size.Add(v.size)
			probe.size.Sub(sizeOf(v.claim))
		}
		_, err := send(ctx, a, a.Writer.Try(), probe)
		if _, quota, isQuota := strings.Cut(kubeio.StatusOf(err).Message, "exceeded quota: "); isQuota {
			return "its claims together would exceed the quota " + quota + "; ask for less, or raise the quota", nil
		}
		if err != nil && !kubeio.IsTurnedDown(err) { // as by a limit on each claim
			return "", err
		}
	}
	return "", nil
}

func isKnownNotToExpand(ctx context.Context, a *replace.Attempt, className string) (bool, error) {
	if className == "" {
		return false, nil
	}
	target := a.Beside(storagev1.SchemeGroupVersion.WithKind("StorageClass"), className)
	target.Namespace = ""
	live, err := a.Reader.Beside(ctx, target)
	if kubeio.CannotRead(err) {
		a.LogMissingRight(ctx, "get", "storageclasses", "see whether a claim that is not bound yet will be able to grow")
		return false, nil
	}
	if err != nil || live.Object == nil {
		return false, err
	}
	class, err := kubeio.As[*storagev1.StorageClass](live.Object)
	return err == nil && !ptr.Deref(class.AllowVolumeExpansion, false), err
}

// change makes each claim follow its template, and reports that.
func change(ctx context.Context, a *replace.Attempt, volumes ...volume) error {
	for _, v := range volumes {
		paths, err := send(ctx, a, a.Writer, v)
		if err != nil {
			return err
		}
		if len(paths) > 0 {
			changed := converge.Write{Action: converge.Updated, Changes: plan.Changes{Paths: paths}}
			a.Set.NewCall(a.Beside(kubeio.Claim, v.claim.Name), owner.Child{}).Finish(ctx, converge.Outcome{Write: changed, Object: v.claim})
		}
	}
	return nil
}

// send is pinned to the claim's version, as someone may be making it larger still. Not every server lets a request be taken back.
func send(ctx context.Context, a *replace.Attempt, writer kubeio.Writer, v volume) (paths []string, err error) {
	for _, takesBack := range []bool{true, false} {
		patch, changed := v.patch(takesBack)
		if len(changed) == 0 {
			return nil, nil
		}
		_, err = writer.To(a.Beside(kubeio.Claim, v.claim.Name)).Merge(ctx, patch, kubeio.Pin{UID: v.claim.UID, Version: v.claim.ResourceVersion})
		if err == nil {
			return changed, nil
		}
		if !apierrors.IsInvalid(err) {
			break
		}
	}
	return nil, fmt.Errorf("changing claim %s: %w", v.claim.Name, err)
}

// patch returns what the claim lacks. Apart from the size, that is only what has changed in its template, so that what someone has set by hand stays.
func (v volume) patch(takesBack bool) (patch *tree.Node, paths []string) {
	patch = &tree.Node{Kind: tree.Object}
	put := func(value *tree.Node, field ...string) {
		value.Name = field[len(field)-1]
		patch.Put(value, field[:len(field)-1]...)
		var path tree.Path
		for _, name := range field {
			path = append(path, tree.FieldStep(name))
		}
		paths = append(paths, path.String())
	}
	has, wants, had := attributesOf(v.claim), attributesOf(&v.template), attributesOf(&v.before)
	switch {
	case !v.isBound() || has == wants:
	case wants != "" && (wants != had || has == ""):
		put(tree.NewString("", wants), attributesField...)
	case takesBack && wants == "" && has == had:
		put(&tree.Node{Text: "null"}, attributesField...)
	}
	if v.isBound() && (v.isTooSmall() || takesBack && v.asksTooMuch()) {
		put(tree.NewString("", v.size.String()), sizeField...)
	}
	for name, of := range map[string]func(*metav1.ObjectMeta) map[string]string{
		"labels": (*metav1.ObjectMeta).GetLabels, "annotations": (*metav1.ObjectMeta).GetAnnotations,
	} {
		for key, value := range of(&v.template.ObjectMeta) {
			isIn := func(meta *metav1.ObjectMeta) bool { stored, exists := of(meta)[key]; return exists && stored == value }
			if !isIn(&v.before.ObjectMeta) && !isIn(&v.claim.ObjectMeta) {
				put(tree.NewString("", value), "metadata", name, key)
			}
		}
	}
	return patch, slices.Sorted(slices.Values(paths))
}
