package kinds

import (
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Default is a field that the server fills in from another one, but only while
// it is empty. It goes stale when the other one changes.
type Default struct {
	Field  tree.Path
	Driver string
	// Fits reports whether a create could give value for this driver, which is nil if unset.
	Fits func(driver, value *tree.Node) bool
	// WasDefault, if set, tells a default by its value alone, where the live driver is itself defaulted.
	WasDefault func(value *tree.Node) bool
}

// Defaults returns the dependent defaults of a struct type.
func Defaults(t reflect.Type) []Default { return defaults[t] }

var defaults = map[reflect.Type][]Default{
	reflect.TypeFor[corev1.Container]():         {dependent("imagePullPolicy", "image", pullPolicyFits)},
	reflect.TypeFor[corev1.ImageVolumeSource](): {dependent("pullPolicy", "reference", pullPolicyFits)},

	// The alias would bring a dropped name back.
	reflect.TypeFor[corev1.PodSpec](): {dependent("serviceAccount", "serviceAccountName", func(name, _ *tree.Node) bool {
		return name != nil
	})},
	reflect.TypeFor[corev1.ServiceSpec](): {dependent("ports[*].nodePort", "allocateLoadBalancerNodePorts", func(allocate, _ *tree.Node) bool {
		return allocate.Value() != "false"
	})},
	reflect.TypeFor[corev1.ReplicationControllerSpec](): {dependent("selector", "template", func(template, selector *tree.Node) bool {
		return tree.Equal(template.Get("metadata", "labels"), selector)
	})},
	// Unlike the other workloads, a StatefulSet gets rollingUpdate only along with a defaulted type.
	reflect.TypeFor[appsv1.StatefulSetUpdateStrategy](): {
		{
			Field:  tree.MustParsePath("rollingUpdate"),
			Driver: "type",
			Fits:   func(strategy, _ *tree.Node) bool { return strategy == nil },
			WasDefault: func(rolling *tree.Node) bool {
				return rolling.JSON() == `{"partition":0}` || rolling.JSON() == `{"maxUnavailable":1,"partition":0}`
			},
		},
		dependent("type", "rollingUpdate", func(rolling, strategy *tree.Node) bool {
			return rolling != nil && strategy.Text == string(appsv1.RollingUpdateStatefulSetStrategyType)
		}),
	},
	reflect.TypeFor[networkingv1.NetworkPolicySpec](): {dependent("policyTypes", "egress", func(egress, types *tree.Node) bool {
		if egress == nil {
			return types.JSON() == `["Ingress"]`
		}
		return types.JSON() == `["Ingress","Egress"]`
	})},
}

func dependent(field, driver string, fits func(driver, value *tree.Node) bool) Default {
	return Default{Field: tree.MustParsePath(field), Driver: driver, Fits: fits}
}

func pullPolicyFits(image, policy *tree.Node) bool {
	name, _, pinned := strings.Cut(image.Value(), "@")
	_, tag, tagged := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	impliesLatest := name != "" && !tagged && !pinned
	if tag == "latest" || impliesLatest {
		return policy.Text == string(corev1.PullAlways)
	}
	return policy.Text == string(corev1.PullIfNotPresent)
}

// Unique is a set of fields that no two items of a list may share, although they are not its keys.
type Unique struct {
	tree.Keys
	// EvenUnset says that two items which both lack the first field clash too.
	EvenUnset bool
}

// Uniques returns what must be unique among list items of a struct type.
func Uniques(t reflect.Type) []Unique { return uniques[t] }

var uniques = map[reflect.Type][]Unique{
	reflect.TypeFor[corev1.ContainerPort](): {unique(false, "name"), unique(false, "hostPort", "protocol", "hostIP")},
	reflect.TypeFor[corev1.ServicePort]():   {unique(true, "name"), unique(false, "nodePort", "protocol")},
	reflect.TypeFor[corev1.VolumeDevice]():  {unique(false, "name")},
}

func unique(evenUnset bool, names ...string) Unique {
	return Unique{Keys: tree.Keys{Names: names}, EvenUnset: evenUnset}
}

// IsRequired reports whether a struct type cannot do without a field, although its Go tag says omitempty.
func IsRequired(t reflect.Type, field string) bool { return t != nil && required[t] == field }

var required = map[reflect.Type]string{
	reflect.TypeFor[corev1.PodTemplateSpec]():       "spec",
	reflect.TypeFor[corev1.Container]():             "image",
	reflect.TypeFor[corev1.ExecAction]():            "command",
	reflect.TypeFor[corev1.SecretVolumeSource]():    "secretName",
	reflect.TypeFor[corev1.ConfigMapVolumeSource](): "name",
	reflect.TypeFor[corev1.ImageVolumeSource]():     "reference",
	reflect.TypeFor[corev1.SeccompProfile]():        "localhostProfile",
	reflect.TypeFor[corev1.AppArmorProfile]():       "localhostProfile",
}

// Normalizer returns what rewrites a struct type into a form that an apply
// handles like a create, or nil. builtIn tells whether it is in a built-in kind.
func Normalizer(t reflect.Type, builtIn bool) func(*tree.Node) error {
	switch {
	case t == reflect.TypeFor[[]corev1.EnvVar]():
		return resolveDuplicateEnv
	case t == reflect.TypeFor[[]corev1.HostAlias]():
		return mergeHostAliases
	case t == reflect.TypeFor[corev1.PodSpec]() && builtIn:
		return foldServiceAccount
	}
	return nil
}

// StartsPods reports whether a change within a struct type is a change of a pod template.
func StartsPods(t reflect.Type) bool {
	return t == reflect.TypeFor[corev1.PodTemplateSpec]() || t == reflect.TypeFor[corev1.PodSpec]()
}
