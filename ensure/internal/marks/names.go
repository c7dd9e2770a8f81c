package marks

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// The labels of the objects that the library makes for itself. Each has the value of SetLabel.
const (
	SavedCopyLabel = "workloadkit/handover"
	FinalizerLabel = "workloadkit/finalizer"
)

// SavedCopyKey is the one key under data in the object that holds a saved copy.
const SavedCopyKey = "handover.json"

// WasWhenDeletedDelete is the value of DeletionAnnotation on a StatefulSet whose whenDeleted was Delete.
const WasWhenDeletedDelete = "whenDeleted=Delete"

// SetValue returns the value of SetLabel. It leaves out the owner's UID and version,
// so that it survives a restore from backup.
func SetValue(manager, set string, ownerKind schema.GroupKind, owner types.NamespacedName) string {
	data := make([]byte, 0, 256)
	for _, part := range [...]string{manager, set, ownerKind.Group, ownerKind.Kind, owner.Namespace, owner.Name} {
		data = append(append(strconv.AppendInt(data, int64(len(part)), 10), ':'), part...)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// Finalizer returns the finalizer of a set. If two sets had the same, the first to
// finish would take it off, and the children of the other would stay for ever.
func Finalizer(name, set string) string {
	if set == "" {
		return name
	}
	if kube.CheckFinalizerName(name+"."+set) == nil {
		return name + "." + set
	}
	domain, _, _ := strings.Cut(name, "/")
	return domain + "/set." + nameHash(name+"."+set)
}

// FinalizerConfigMap returns the name of the ConfigMap by which release 2 saw whether an owner's dependents were orphaned.
func FinalizerConfigMap(setValue string, owner types.UID) string {
	return "workloadkit-finalizer-" + nameHash(setValue+"/"+string(owner))
}

// SavedCopy returns the name of what holds an object while it is replaced.
func SavedCopy(setValue string, kind schema.GroupKind, name string) string {
	return "workloadkit-handover-" + nameHash(setValue+"/"+kind.Group+"/"+kind.Kind+"/"+name)
}

// ClaimSizes returns the value of ClaimSizesAnnotation, such as "data=2Gi,logs=1Gi;0+3".
func ClaimSizes(sizes map[string]resource.Quantity, firstOrdinal, replicas int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		size := sizes[name]
		parts = append(parts, name+"="+size.String())
	}
	return fmt.Sprintf("%s;%d+%d", strings.Join(parts, ","), firstOrdinal, replicas)
}

func nameHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:10])
}
