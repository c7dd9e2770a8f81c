package kube

import "testing"

func TestGroupOfPackage(t *testing.T) {
	for pkgPath, want := range map[string]string{
		"sigs.k8s.io/gateway-api/apis/v1":                                                 "gateway.networking.k8s.io",
		"sigs.k8s.io/gateway-api/apisx/v1alpha1":                                          "gateway.networking.x-k8s.io",
		"istio.io/client-go/pkg/apis/networking/v1alpha3":                                 "networking.istio.io",
		"github.com/openshift/api/route/v1":                                               "route.openshift.io",
		"github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1": "snapshot.storage.k8s.io",
		"github.com/openshift/api/apps/v1":                                                "",
		"example.com/sigs.k8s.io/gateway-api/apis/v1":                                     "",
		"main": "",
		"":     "",
	} {
		if got := groupOfPackage(pkgPath); got != want {
			t.Errorf("%q: got %q, want %q", pkgPath, got, want)
		}
	}
}
