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

const (
	// requireVariable, when set, turns a missing control plane from a skip into a failure.
	requireVariable = "WORKLOADKIT_REQUIRE_CLUSTER"
	// singleStackVariable, when 1, makes New return the single-stack control plane.
	singleStackVariable = "WORKLOADKIT_SINGLE_STACK"
)

// shared is a control plane that the tests of one package share.
type shared struct {
	dualStack bool

	once    sync.Once
	cluster *Cluster
	mapper  meta.RESTMapper
	err     error
}

var (
	sharedDualStack   = &shared{dualStack: true}
	sharedSingleStack = &shared{}
)

func (s *shared) start() {
	s.cluster, s.err = start(context.Background(), s.dualStack)
	if s.err != nil {
		return
	}
	c, err := client.New(s.cluster.Config, client.Options{})
	if err != nil {
		s.err = err
		return
	}
	s.mapper = c.RESTMapper()
}

func (s *shared) stop() error {
	if s.cluster == nil {
		return nil
	}
	return s.cluster.Stop()
}

// Main runs the tests, and stops the control planes that they started.
func Main(m *testing.M) {
	log.SetLogger(logr.Discard())
	klog.LogToStderr(false)
	klog.SetOutput(io.Discard)
	code := m.Run()
	if errors.Is(errors.Join(sharedDualStack.err, sharedSingleStack.err), ErrNoBinaries) {
		// go test hides what a passing package prints, but not what goes to the terminal.
		out, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0)
		if err != nil {
			out = os.Stderr
		}
		fmt.Fprintln(out, "Cluster tests were skipped:", ErrNoBinaries)
	}
	if err := errors.Join(sharedDualStack.stop(), sharedSingleStack.stop()); err != nil {
		fmt.Fprintln(os.Stderr, "stopping the control plane:", err)
		code = 1
	}
	os.Exit(code)
}

// Env is one test's view of the control plane.
type Env struct {
	Cluster   *Cluster
	Config    *rest.Config     // an administrator's
	Client    client.WithWatch // uncached, with client-go's scheme
	Namespace string           // new, with only the default ServiceAccount and the ConfigMap kube-root-ca.crt
	DualStack bool             // if false, Services and pods have IPv4 addresses only

	mapper meta.RESTMapper
}

// New starts the control plane on first use, and creates a namespace. It skips
// the test if the programs are not installed. The control plane is dual-stack,
// unless WORKLOADKIT_SINGLE_STACK=1 makes it that of [NewSingleStack].
func New(t testing.TB) *Env {
	t.Helper()
	if os.Getenv(singleStackVariable) == "1" {
		return NewSingleStack(t)
	}
	return sharedDualStack.newEnv(t)
}

// NewSingleStack is like [New], on a second control plane that has only IPv4.
// The two share nothing: a CRD installed on one is unknown to the other.
func NewSingleStack(t testing.TB) *Env {
	t.Helper()
	return sharedSingleStack.newEnv(t)
}

func (s *shared) newEnv(t testing.TB) *Env {
	t.Helper()
	s.once.Do(s.start)
	if errors.Is(s.err, ErrNoBinaries) && os.Getenv(requireVariable) == "" {
		t.Skip(s.err)
	}
	Must(t, s.err)

	env := &Env{Cluster: s.cluster, Config: rest.CopyConfig(s.cluster.Config), DualStack: s.dualStack, mapper: s.mapper}
	env.Config.WarningHandler = rest.NoWarnings{}
	env.Client = env.Direct(t, env.Config, nil)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	Must(t, env.Client.Create(t.Context(), namespace))
	env.Namespace = namespace.Name

	// Controllers add these two a moment later. Admission refuses pods until the
	// ServiceAccount exists, and a late ConfigMap would surprise a list or a watch.
	Eventually(t, func() error {
		return env.Client.Get(t.Context(), client.ObjectKey{Namespace: env.Namespace, Name: "default"}, &corev1.ServiceAccount{})
	})
	Eventually(t, func() error {
		return env.Client.Get(t.Context(), client.ObjectKey{Namespace: env.Namespace, Name: "kube-root-ca.crt"}, &corev1.ConfigMap{})
	})
	return env
}

// Direct returns a client without a cache. A nil scheme is client-go's.
func (e *Env) Direct(t testing.TB, config *rest.Config, scheme *runtime.Scheme) client.WithWatch {
	t.Helper()
	c, err := client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: e.mapper})
	Must(t, err)
	return c
}

// Cached returns a client that reads from informers, as a manager's does. They
// watch the test's namespace unless options say otherwise.
func (e *Env) Cached(t testing.TB, config *rest.Config, options cache.Options) client.Client {
	t.Helper()
	c, err := client.New(config, client.Options{
		Scheme: options.Scheme,
		Mapper: e.mapper,
		Cache:  &client.CacheOptions{Reader: e.Cache(t, config, options)},
	})
	Must(t, err)
	return c
}

// Cache returns running informers, which stop when the test ends.
func (e *Env) Cache(t testing.TB, config *rest.Config, options cache.Options) cache.Cache {
	t.Helper()
	options.Mapper = e.mapper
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
