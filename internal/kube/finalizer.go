package kube

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// CheckFinalizerName asks for a domain, as the names without one are Kubernetes' own.
func CheckFinalizerName(name string) error {
	if !strings.Contains(name, "/") || len(validation.IsQualifiedName(name)) > 0 {
		return fmt.Errorf("cannot use the name %q; give a domain and a word, as in shop.example.com/children", name)
	}
	return nil
}
