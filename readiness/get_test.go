package readiness_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/workloadkit/workloadkit/readiness"
)

func TestGet(t *testing.T) {
	for _, tc := range []struct {
		name string
		err  error
		want string
		wait bool
	}{
		{name: "it exists", want: "<nil>"},
		{"it does not", apierrors.NewNotFound(corev1.Resource("services"), "db"), "Service shop/db: does not exist", true},
		{"its kind does not", &meta.NoKindMatchError{}, "Service shop/db: its kind is not installed", true},
		{"the read fails", errors.New("no route"), "Service shop/db: no route", false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
				Get: func(context.Context, client.WithWatch, client.ObjectKey, client.Object, ...client.GetOption) error {
					return tc.err
				},
			}).Build()
			err := readiness.Get(t.Context(), r, client.ObjectKey{Namespace: "shop", Name: "db"}, &corev1.Service{})
			var wait *readiness.NotReadyError
			if fmt.Sprint(err) != tc.want || errors.As(err, &wait) != tc.wait || !tc.wait && !errors.Is(err, tc.err) {
				t.Errorf("got %v, want %s", err, tc.want)
			}
		})
	}
	if readiness.Get(t.Context(), nil, client.ObjectKey{}, nil) == nil {
		t.Error("nil arguments gave no error")
	}
}

func ExampleGet() {
	err := readiness.Get(context.Background(), fake.NewClientBuilder().Build(), client.ObjectKey{Namespace: "shop", Name: "db"}, &corev1.Service{})

	var wait *readiness.NotReadyError
	fmt.Println(errors.As(err, &wait), err)
	// Output: true Service shop/db: does not exist
}
