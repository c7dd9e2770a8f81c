package podtemplate

import (
	"reflect"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/oneof"
)

// A schema is a kube.Decl with this package's rules for merging it looked up, so
// that a merge searches no table. Schemas cover whichever version of k8s.io/api
// the program is built with.
type schema struct {
	form form
	typ  reflect.Type
	elem *schema // of a pointer, map or list

	// Of an object.
	fields        []*schemaField
	byName        map[string]*schemaField
	unions        []union
	switches      []oneof.Switch
	discriminator *schemaField

	// Of a list.
	keyed   *keyedList // nil if the list is replaced whole
	setting listSetting
}

type form int

const (
	scalarForm form = iota // also a struct with its own encoding, such as a quantity
	pointerForm
	objectForm
	mapForm
	listForm
)

// A schemaField is a field of an object, or of a struct that the object inlines.
type schemaField struct {
	*schema
	field      kube.Field
	name       string
	required   bool         // Go writes it to JSON even when it is zero
	emptyIsSet bool         // {} here means something else than nothing
	synonym    *schemaField // another spelling of the same setting
}

func (f *schemaField) in(object reflect.Value) reflect.Value { return f.field.In(object) }

// A union is a oneof.Union with its fields looked up.
type union [][]*schemaField

type listSetting int

const (
	argsSetting listSetting = iota + 1
	commandSetting
	initContainersSetting
)

type fieldID struct {
	of   reflect.Type
	name string
}

// listSettings names the lists that a Merger's settings apply to.
var listSettings = map[fieldID]listSetting{
	{reflect.TypeFor[corev1.Container](), "args"}:                   argsSetting,
	{reflect.TypeFor[corev1.Container](), "command"}:                commandSetting,
	{reflect.TypeFor[corev1.EphemeralContainerCommon](), "args"}:    argsSetting,
	{reflect.TypeFor[corev1.EphemeralContainerCommon](), "command"}: commandSetting,
	{reflect.TypeFor[corev1.PodSpec](), "initContainers"}:           initContainersSetting,
}

// discriminators names the field that gives the others their meaning. An overlay
// that changes it replaces the struct: a divisor for memory is invalid for CPU,
// and one driver's options are not another's.
var discriminators = map[reflect.Type]string{
	reflect.TypeFor[corev1.ResourceFieldSelector]():     "resource",
	reflect.TypeFor[corev1.CSIVolumeSource]():           "driver",
	reflect.TypeFor[corev1.FlexVolumeSource]():          "driver",
	reflect.TypeFor[corev1.TypedLocalObjectReference](): "kind",
	reflect.TypeFor[corev1.TypedObjectReference]():      "kind",
}

// synonyms names, for a field, another that the server copies to it. The base's value
// of that one would contradict, or bring back, what an overlay says about the field.
var synonyms = map[fieldID]string{
	{reflect.TypeFor[corev1.PodSpec](), "serviceAccountName"}:              "serviceAccount",
	{reflect.TypeFor[corev1.PersistentVolumeClaimSpec](), "dataSource"}:    "dataSourceRef",
	{reflect.TypeFor[corev1.PersistentVolumeClaimSpec](), "dataSourceRef"}: "dataSource",
}

var templateSchema = sync.OnceValue(func() *schema {
	return schemas{}.of(kube.DeclOf(reflect.TypeFor[corev1.PodTemplateSpec]()))
})

// schemas holds the objects seen so far, so that a recursive type ends.
type schemas map[reflect.Type]*schema

func (seen schemas) of(decl *kube.Decl) *schema {
	s := &schema{form: scalarForm, typ: decl.Type()}
	switch decl.Class {
	case kube.Map:
		s.form, s.elem = mapForm, seen.of(decl.Elem)
	case kube.List:
		s.form, s.elem = listForm, seen.of(decl.Elem)
	case kube.Struct:
		s = seen.object(decl)
	}
	if decl.Pointer {
		return &schema{form: pointerForm, typ: reflect.PointerTo(s.typ), elem: s}
	}
	return s
}

func (seen schemas) object(decl *kube.Decl) *schema {
	t := decl.Type()
	if s, ok := seen[t]; ok {
		return s
	}
	rules := oneof.Of(t)
	s := &schema{form: objectForm, typ: t, byName: map[string]*schemaField{}, switches: rules.Switches}
	seen[t] = s
	seen.addFields(s, decl)

	for _, alternatives := range rules.Unions {
		u := make(union, len(alternatives))
		for i, names := range alternatives {
			for _, name := range names {
				f := s.byName[name]
				// "emptyDir: {}" picks a variant; "valueFrom: {}" only opens the next choice.
				f.emptyIsSet = f.emptyIsSet || f.form == pointerForm && !f.elem.isChoice()
				u[i] = append(u[i], f)
			}
		}
		s.unions = append(s.unions, u)
	}
	s.discriminator = s.byName[discriminators[t]]
	for _, f := range s.fields {
		f.synonym = s.byName[synonyms[fieldID{t, f.name}]]
	}
	return s
}

func (seen schemas) addFields(s *schema, decl *kube.Decl) {
	// In the order of the struct, which is the order in which faults are reported.
	fields := slices.Clone(decl.Fields)
	slices.SortFunc(fields, func(a, b kube.Field) int { return slices.Compare(a.Index, b.Index) })
	for _, f := range fields {
		m := &schemaField{schema: seen.of(f.Decl), field: f, name: f.Name, required: !f.Optional}
		switch m.form {
		case listForm:
			m.keyed, m.setting = keyedListOf(m.elem, f.Keys), listSettings[fieldID{s.typ, f.Name}]
		case pointerForm:
			// An empty selector matches everything, and a nil one nothing.
			m.emptyIsSet = m.elem.typ == reflect.TypeFor[metav1.LabelSelector]() || m.elem.typ.Size() == 0
		}
		s.fields = append(s.fields, m)
		s.byName[f.Name] = m
	}
}

// isChoice reports whether s is an object with nothing in it but one union.
func (s *schema) isChoice() bool {
	return len(s.unions) == 1 && len(s.unions[0]) == len(s.fields)
}
