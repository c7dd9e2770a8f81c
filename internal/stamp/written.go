package stamp

import (
	"iter"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Written is the Secrets and ConfigMaps that the operator writes itself. The reader of a Kit implements it.
type Written interface {
	// Object returns one that this reconcile has ensured, or nil.
	Object(kind string, key client.ObjectKey) client.Object
	// Objects returns all of those in a namespace.
	Objects(kind, namespace string) iter.Seq[client.Object]
	// ChangedKeys returns the keys that the operator has lately changed, after a time. The empty key stands for all.
	ChangedKeys(kind string, key client.ObjectKey, after time.Time) []string
}
