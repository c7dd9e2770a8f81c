package comparison

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

// A site is what all ways share.
type site struct {
	env       *cluster.Env
	admin     client.Client
	informers cache.Cache
	webhook   *webhook
	elsewhere string // a second namespace
}

func newSite(t *testing.T) *site {
	env := cluster.New(t)
	definition := &apiextensionsv1.CustomResourceDefinition{}
	cluster.Must(t, yaml.UnmarshalStrict([]byte(widgetDefinition), definition))
	env.InstallCRDs(t, definition)

	s := &site{env: env, admin: env.Direct(t, env.Config, fixture.Scheme), webhook: serveWebhook(t, env), elsewhere: cluster.New(t).Namespace}
	s.informers = env.Cache(t, env.Config, cache.Options{
		Scheme:            fixture.Scheme,
		DefaultNamespaces: map[string]cache.Config{env.Namespace: {}, s.elsewhere: {}},
	})
	return s
}

// A rig is one way, with clients that count its requests alone. It plays one history at a time.
type rig struct {
	*site
	way            ways.Way
	cached, direct client.Client
	requests       *cluster.Requests
}

func (s *site) newRig(t *testing.T, way ways.Way) *rig {
	config, requests := s.env.Counted()
	cached, err := client.New(config, client.Options{
		Scheme: fixture.Scheme,
		Mapper: s.admin.RESTMapper(),
		Cache:  &client.CacheOptions{Reader: s.informers},
	})
	cluster.Must(t, err)
	return &rig{site: s, way: way, cached: cached, direct: s.env.Direct(t, config, fixture.Scheme), requests: requests}
}

// newOwner stands in for the custom resource that the operator reconciles.
func (s *site) newOwner(t *testing.T, namespace, name string) client.Object {
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	cluster.Must(t, s.admin.Create(t.Context(), owner))
	return owner
}
