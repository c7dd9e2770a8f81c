package kube

import (
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Keys names the fields that identify the items of a list. With no names the
// list is a set, and an item is its own identity.
type Keys struct{ Names []string }

// secondKeys completes the patchMergeKey tag, which has room for one key only.
var secondKeys = map[string]string{
	"containerPort": "protocol",
	"port":          "protocol",
	"topologyKey":   "whenUnsatisfiable",
}

// KeyDefault returns what the server fills in for a key that an item leaves out.
func KeyDefault(name string) string {
	if name == "protocol" {
		return string(corev1.ProtocolTCP)
	}
	return ""
}

// keysOf returns the keys of a list field, or nil if the list is atomic.
func keysOf(field reflect.StructField) *Keys {
	first := field.Tag.Get("patchMergeKey")
	switch {
	case !strings.Contains(field.Tag.Get("patchStrategy"), "merge"):
		return nil
	case first == "":
		return &Keys{}
	case secondKeys[first] != "":
		return &Keys{Names: []string{first, secondKeys[first]}}
	}
	return &Keys{Names: []string{first}}
}
