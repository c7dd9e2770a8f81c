package kubeio

import (
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

// installable is a RESTMapper of one kind, which counts its look-ups.
type installable struct {
	meta.RESTMapper
	installed bool
	lookUps   int
}

func (m *installable) RESTMapping(schema.GroupKind, ...string) (*meta.RESTMapping, error) {
	m.lookUps++
	if !m.installed {
		return nil, &meta.NoKindMatchError{}
	}
	return &meta.RESTMapping{}, nil
}

func TestKindIsLookedUpOnceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mapper := &installable{RESTMapper: meta.NewDefaultRESTMapper(nil)}
		e := &Cluster{Client: fake.NewClientBuilder().WithRESTMapper(mapper).Build()}
		kind := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
		if _, err := e.NoteNotServed(kind, &meta.NoKindMatchError{}); err != nil {
			t.Fatal(err)
		}
		for second := 1; second <= 180; second++ {
			<-time.After(time.Second)
			mapper.installed = second > 120
			if got, want := e.IsKnownUninstalled(kind), second < 180; got != want {
				t.Fatalf("after %d s, IsKnownUninstalled = %t", second, got)
			}
		}
		if mapper.lookUps != 3 {
			t.Errorf("%d look-ups in three minutes", mapper.lookUps)
		}
	})
}
