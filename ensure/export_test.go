package ensure

import "k8s.io/apimachinery/pkg/runtime/schema"

// ForgetUnserved lets a test do without the minute for which a kind is taken for not installed.
func ForgetUnserved(e *Ensurer, kind schema.GroupKind) { e.cluster.ForgetUnserved(kind) }
