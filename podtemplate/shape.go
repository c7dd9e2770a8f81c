package podtemplate

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/internal/oneof"
)

// A shape is what merging and decoding need to know about a Go type. Shapes are
// derived from the types and their tags, so they cover whichever version of
// k8s.io/api the program is built with.
type shape struct {
	form form
	typ  reflect.Type
	elem *shape // of a pointer, map or list

	// Of an object.
	fields   []*member
	byName   map[string]*member
	unions   []union
	switches []oneof.Switch
	identity *member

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

// A member is a field of an object, or of a struct that the object inlines.
type member struct {
	*shape
	name     string
	index    []int
	offset   uintptr
	zero     []byte  // as many zero bytes as the field is long
	required bool    // Go writes it to JSON even when it is zero
	marker   bool    // {} here means something else than nothing
	twin     *member // another spelling of the same setting
}

func (f *member) in(object reflect.Value) reflect.Value {
	for _, i := range f.index {
		object = object.Field(i)
	}
	return object
}

// memoryOf returns the bytes of an addressable object, only to be read.
func memoryOf(object reflect.Value) []byte {
	return unsafe.Slice((*byte)(object.Addr().UnsafePointer()), object.Type().Size())
}

// blankIn reports whether f is all zero bytes, as most fields of an overlay are.
// Finding that out through reflect would take a fifth of a merge.
func (f *member) blankIn(memory []byte) bool {
	return bytes.HasPrefix(memory[f.offset:], f.zero)
}

// A union is a oneof.Union with its fields looked up.
type union [][]*member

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

// identities names the field that gives the others their meaning. An overlay
// that changes it replaces the struct: a divisor for memory is invalid for CPU,
// and one driver's options are not another's.
var identities = map[reflect.Type]string{
	reflect.TypeFor[corev1.ResourceFieldSelector]():     "resource",
	reflect.TypeFor[corev1.CSIVolumeSource]():           "driver",
	reflect.TypeFor[corev1.FlexVolumeSource]():          "driver",
	reflect.TypeFor[corev1.TypedLocalObjectReference](): "kind",
	reflect.TypeFor[corev1.TypedObjectReference]():      "kind",
}

// twins names fields that the server copies to each other. The base's value of
// one would override, or bring back, what an overlay says about the other.
var twins = map[reflect.Type][2]string{
	reflect.TypeFor[corev1.PodSpec]():                   {"serviceAccountName", "serviceAccount"},
	reflect.TypeFor[corev1.PersistentVolumeClaimSpec](): {"dataSource", "dataSourceRef"},
}

var templateShape = sync.OnceValue(func() *shape {
	return shapes{}.of(reflect.TypeFor[corev1.PodTemplateSpec]())
})

// shapes holds the objects seen so far, so that a recursive type ends.
type shapes map[reflect.Type]*shape

func (seen shapes) of(t reflect.Type) *shape {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return &shape{form: scalarForm, typ: t}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return &shape{form: pointerForm, typ: t, elem: seen.of(t.Elem())}
	case reflect.Map:
		return &shape{form: mapForm, typ: t, elem: seen.of(t.Elem())}
	case reflect.Slice:
		if t.Elem().Kind() != reflect.Uint8 {
			return &shape{form: listForm, typ: t, elem: seen.of(t.Elem())}
		}
	case reflect.Struct:
		return seen.object(t)
	}
	return &shape{form: scalarForm, typ: t}
}

func (seen shapes) object(t reflect.Type) *shape {
	if s, ok := seen[t]; ok {
		return s
	}
	rules := oneof.Of(t)
	s := &shape{form: objectForm, typ: t, byName: map[string]*member{}, switches: rules.Switches}
	seen[t] = s
	seen.addFields(s, t, nil, 0)

	for _, alternatives := range rules.Unions {
		u := make(union, len(alternatives))
		for i, names := range alternatives {
			for _, name := range names {
				f := s.byName[name]
				// "emptyDir: {}" picks a variant; "valueFrom: {}" only opens the next choice.
				f.marker = f.marker || f.form == pointerForm && !f.elem.isChoice()
				u[i] = append(u[i], f)
			}
		}
		s.unions = append(s.unions, u)
	}
	s.identity = s.byName[identities[t]]
	if pair, ok := twins[t]; ok {
		a, b := s.byName[pair[0]], s.byName[pair[1]]
		a.twin, b.twin = b, a
	}
	return s
}

func (seen shapes) addFields(s *shape, t reflect.Type, prefix []int, offset uintptr) {
	for i := range t.NumField() {
		f := t.Field(i)
		index := append(slices.Clone(prefix), i)
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct {
			seen.addFields(s, f.Type, index, offset+f.Offset)
			continue
		}
		if !f.IsExported() || name == "" || name == "-" {
			continue
		}
		m := &member{
			shape: seen.of(f.Type), name: name, required: !strings.Contains(options, "omit"),
			index: index, offset: offset + f.Offset, zero: make([]byte, f.Type.Size()),
		}
		switch m.form {
		case listForm:
			m.keyed, m.setting = keyedListOf(m.elem, f.Tag), listSettings[fieldID{t, name}]
		case pointerForm:
			// An empty selector matches everything, and a nil one nothing.
			m.marker = m.elem.typ == reflect.TypeFor[metav1.LabelSelector]() || m.elem.typ.Size() == 0
		}
		s.fields = append(s.fields, m)
		s.byName[name] = m
	}
}

// isChoice reports whether s is an object with nothing in it but one union.
func (s *shape) isChoice() bool {
	return len(s.unions) == 1 && len(s.unions[0]) == len(s.fields)
}
