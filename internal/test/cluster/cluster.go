// Package cluster runs a Kubernetes control plane on loopback: real etcd,
// kube-apiserver and kube-controller-manager. Only the nodes are played, by
// package node. It never reads or writes the user's kubeconfig.
package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/workloadkit/workloadkit/internal/test/node"
)

// patience bounds each start and stop. A busy two-core machine needs a good part of it.
const patience = 2 * time.Minute

// Cluster is a running control plane.
type Cluster struct {
	// Config is an administrator's, with no client-side rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file that holds the same credentials.
	Kubeconfig string

	dualStack bool
	dir       string
	env       *envtest.Environment
	stops     []func() error

	addingUser sync.Mutex // parallel tests add users, and envtest numbers their certificates without a lock
}

// Start returns once a dual-stack control plane serves. It runs until Stop, or
// until this process ends in any way. ctx bounds only the start.
func Start(ctx context.Context) (*Cluster, error) {
	return start(ctx, true)
}

func start(ctx context.Context, dualStack bool) (_ *Cluster, err error) {
	binaries, err := Binaries()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "workloadkit-cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dualStack: dualStack, dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig")}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("starting the local control plane: %w", err), c.Stop())
		}
	}()

	stopWatchdog, err := guard(dir, binaries)
	if err != nil {
		return nil, err
	}
	c.stops = append(c.stops, stopWatchdog)
	for _, step := range []func(context.Context) error{c.startAPIServer, c.startControllerManager, c.startNodes} {
		if err := errors.Join(ctx.Err(), step(ctx)); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Cluster) startAPIServer(context.Context) error {
	etcd := &envtest.Etcd{Path: filepath.Join(c.dir, etcdBinary), DataDir: filepath.Join(c.dir, "etcd-data")}
	server := &envtest.APIServer{Path: filepath.Join(c.dir, apiServerBinary), CertDir: filepath.Join(c.dir, "certs")}
	if err := errors.Join(os.Mkdir(etcd.DataDir, 0o700), os.Mkdir(server.CertDir, 0o700)); err != nil {
		return err
	}
	serviceRanges := "10.96.0.0/16"
	if c.dualStack {
		serviceRanges += ",fd00:10:96::/112"
	}
	server.Configure().
		// Without these two the server looks for a default route.
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", serviceRanges).
		// envtest uses this flag to turn off ServiceAccount admission.
		Disable("disable-admission-plugins").
		// Real clusters often have it, and it decides which RBAC an owner reference needs.
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		// Otherwise open watches hold up a stop for a minute.
		Set("shutdown-watch-termination-grace-period", "1s").
		Set("shutdown-send-retry-after", "true")
	version, err := exec.Command(server.Path, "--version").Output()
	if err != nil {
		return fmt.Errorf("%s --version: %w", apiServerBinary, err)
	}
	if bytes.Contains(version, []byte("v1.29.")) { // where admission policies are still in beta
		server.Configure().
			Set("feature-gates", "ValidatingAdmissionPolicy=true").
			Set("runtime-config", "admissionregistration.k8s.io/v1beta1=true")
	}
	c.env = &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{APIServer: server, Etcd: etcd},
		UseExistingCluster:       ptr.To(false), // whatever USE_EXISTING_CLUSTER says
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
	}
	config, err := c.env.Start()
	if err != nil {
		return err
	}
	config.QPS = -1
	c.Config = config
	return os.WriteFile(c.Kubeconfig, c.env.KubeConfig, 0o600)
}

func (c *Cluster) startNodes(ctx context.Context) error {
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	wait, err := node.Start(running, c.Config, c.dualStack)
	if err != nil {
		cancel()
		return err
	}
	c.stops = append(c.stops, func() error {
		cancel()
		wait()
		return nil
	})
	return nil
}

// AddUser returns the kubeconfig and the client configuration of a user who
// has no rights but those that RBAC gives to the name.
func (c *Cluster) AddUser(name string) (kubeconfig []byte, config *rest.Config, err error) {
	c.addingUser.Lock()
	defer c.addingUser.Unlock()
	user, err := c.env.AddUser(envtest.User{Name: name}, &rest.Config{QPS: -1})
	if err != nil {
		return nil, nil, err
	}
	kubeconfig, err = user.KubeConfig()
	return kubeconfig, user.Config(), err
}

// RestartAPIServer stops kube-apiserver and starts it again, with the same
// address, credentials and data.
func (c *Cluster) RestartAPIServer() error {
	server := c.env.ControlPlane.APIServer
	if err := server.Stop(); err != nil {
		return err
	}
	return server.Start()
}

// Stop ends every process and removes the cluster's files.
func (c *Cluster) Stop() error {
	var errs []error
	for i := len(c.stops) - 1; i >= 0; i-- {
		errs = append(errs, c.stops[i]())
	}
	c.stops = nil
	return errors.Join(append(errs, os.RemoveAll(c.dir))...)
}
