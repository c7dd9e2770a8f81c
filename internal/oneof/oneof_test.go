package oneof

import (
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestOf(t *testing.T) {
	handlers := Rules{Unions: []Union{{{"exec"}, {"httpGet"}, {"tcpSocket"}, {"grpc"}}}}
	type named struct {
		corev1.ProbeHandler `json:"handler"`
	}
	type loop struct{ *loop }
	tests := []struct {
		name string
		of   reflect.Type
		want Rules
	}{
		{"a union's members come from its struct", reflect.TypeFor[corev1.ProbeHandler](), handlers},
		{"a struct has the rules of one that it inlines", reflect.TypeFor[corev1.Probe](), handlers},
		{"a pointer has the rules of its struct", reflect.TypeFor[*corev1.Probe](), handlers},
		{"an embedded struct with a JSON name keeps its rules to itself", reflect.TypeFor[named](), Rules{}},
		{"a struct that embeds itself has none", reflect.TypeOf(loop{loop: nil}), Rules{}},
		{"a field beside a union is no member", reflect.TypeFor[corev1.EnvFromSource](), Rules{
			Unions: []Union{{{"configMapRef"}, {"secretRef"}}},
		}},
		{"a switch has its default", reflect.TypeFor[appsv1.DeploymentStrategy](), Rules{
			Switches: []Switch{{Field: "type", Default: "RollingUpdate", Allows: allows{"rollingUpdate": {"RollingUpdate"}}}},
		}},
		{"a map has none", reflect.TypeFor[map[string]string](), Rules{}},
		{"nil has none", nil, Rules{}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if diff := cmp.Diff(tt.want, Of(tt.of)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestRowsOfOneTypeAddUp(t *testing.T) {
	var got []string
	for _, s := range Of(reflect.TypeFor[corev1.ServiceSpec]()).Switches {
		got = append(got, s.Field)
	}
	if diff := cmp.Diff([]string{"type", "sessionAffinity"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTableNamesRealFields(t *testing.T) {
	for typ, rules := range table {
		t.Run(typ.String(), func(t *testing.T) {
			var fields, named []string
			for i := range typ.NumField() {
				fields = append(fields, jsonName(typ.Field(i)))
			}
			for _, u := range rules.Unions {
				if len(u) < 2 {
					t.Errorf("the union %v leaves no choice", u)
				}
				named = append(named, slices.Concat(u...)...)
			}
			for _, s := range rules.Switches {
				named = append(named, s.Field)
				for sibling := range s.Allows {
					named = append(named, sibling)
				}
			}
			for _, name := range named {
				if name == "" || !slices.Contains(fields, name) {
					t.Errorf("there is no field %q", name)
				}
			}
		})
	}
}
