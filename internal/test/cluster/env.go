package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// requireVariable, when set, turns a missing control plane from a skip into a failure.
const requireVariable = "WORKLOADKIT_REQUIRE_CLUSTER"

var shared struct {
	once    sync.Once
	cluster *Cluster
	mapper  meta.RESTMapper
	err     error
}

// Main runs the tests, and stops the control plane if one of them started it.
func Main(m *testing.M) {
	log.SetLogger(logr.Discard())
	klog.LogToStderr(false)
	klog.SetOutput(io.Discard)
	code := m.Run()
	if errors.Is(shared.err, ErrNoBinaries) {
		// go test hides what a passing package prints, but not what goes to the terminal.
		out, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0)
		if err != nil {
			out = os.Stderr
		}
		fmt.Fprintln(out, "Cluster tests were skipped:", shared.err)
	}
	if shared.cluster != nil {
		if err := shared.cluster.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, "stopping the control plane:", err)
			code = 1
		}
	}
	os.Exit(code)
}

// Env is one test's view of the control plane.
type Env struct {
	Cluster   *Cluster
	Config    *rest.Config     // an administrator's
	Client    client.WithWatch // uncached, with client-go's scheme
	Namespace string           // new and empty
}

// New starts the control plane on first use, and creates a namespace. It skips
// the test if the programs are not installed.
func New(t testing.TB) *Env {
	t.Helper()
	shared.once.Do(func() {
		if shared.cluster, shared.err = Start(context.Background()); shared.err != nil {
			return
		}
		var c client.Client
		if c, shared.err = client.New(shared.cluster.Config, client.Options{}); shared.err == nil {
			shared.mapper = c.RESTMapper()
		}
	})
	if errors.Is(shared.err, ErrNoBinaries) && os.Getenv(requireVariable) == "" {
		t.Skip(shared.err)
	}
	Must(t, shared.err)

	env := &Env{Cluster: shared.cluster, Config: rest.CopyConfig(shared.cluster.Config)}
	env.Config.WarningHandler = rest.NoWarnings{}
	env.Client = env.Direct(t, env.Config, nil)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	Must(t, env.Client.Create(t.Context(), namespace))
	env.Namespace = namespace.Name
	return env
}

// Direct returns a client without a cache. A nil scheme is client-go's.
func (e *Env) Direct(t testing.TB, config *rest.Config, scheme *runtime.Scheme) client.WithWatch {
	t.Helper()
	c, err := client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: shared.mapper})
	Must(t, err)
	return c
}

// Cached returns a client that reads from informers, as a manager's does. They
// watch the test's namespace unless options say otherwise.
func (e *Env) Cached(t testing.TB, config *rest.Config, options cache.Options) client.Client {
	t.Helper()
	c, err := client.New(config, client.Options{
		Scheme: options.Scheme,
		Mapper: shared.mapper,
		Cache:  &client.CacheOptions{Reader: e.Cache(t, config, options)},
	})
	Must(t, err)
	return c
}

// Cache returns running informers, which stop when the test ends.
func (e *Env) Cache(t testing.TB, config *rest.Config, options cache.Options) cache.Cache {
	t.Helper()
	options.Mapper = shared.mapper
	if options.DefaultNamespaces == nil {
		options.DefaultNamespaces = map[string]cache.Config{e.Namespace: {}}
	}
	informers, err := cache.New(config, options)
	Must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- informers.Start(ctx) }()
	t.Cleanup(func() {
		cancel()
		Must(t, <-stopped)
	})
	if !informers.WaitForCacheSync(ctx) {
		t.Fatal("the cache did not start")
	}
	return informers
}

var installing sync.Mutex

// InstallCRDs creates or updates the definitions, and waits until they are served.
func (e *Env) InstallCRDs(t testing.TB, crds ...*apiextensionsv1.CustomResourceDefinition) {
	t.Helper()
	installing.Lock()
	defer installing.Unlock()
	options := envtest.CRDInstallOptions{MaxTime: time.Minute, PollInterval: 20 * time.Millisecond}
	for _, crd := range crds {
		options.CRDs = append(options.CRDs, crd.DeepCopy())
	}
	_, err := envtest.InstallCRDs(e.Config, options)
	Must(t, err)
}
