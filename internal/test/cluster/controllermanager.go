package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// startControllerManager runs every default controller. Those that need a cloud
// provider (load balancers, routes, cloud node lifecycle) or a pod network to
// divide (node IPAM) turn themselves off. There is no metrics server, so the
// autoscaler only keeps replicas between its minimum and maximum.
func (c *Cluster) startControllerManager(ctx context.Context) error {
	log, err := os.Create(filepath.Join(c.dir, controllerManagerBinary+".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	// envtest made this self-signed pair for the API server to sign tokens with.
	signerCert := filepath.Join(c.env.ControlPlane.APIServer.CertDir, "sa-signer.crt")
	signerKey := filepath.Join(c.env.ControlPlane.APIServer.CertDir, "sa-signer.key")
	cmd := exec.Command(filepath.Join(c.dir, controllerManagerBinary),
		"--kubeconfig="+c.Kubeconfig,
		"--controllers=*",
		// Without keys, the token controller and the certificate signer do not start.
		// The API server accepts the tokens, but does not trust the certificates.
		"--service-account-private-key-file="+signerKey,
		"--cluster-signing-cert-file="+signerCert,
		"--cluster-signing-key-file="+signerKey,
		// A busy machine or an API server restart can hold up the nodes' leases for
		// longer than the default of under a minute. Every pod would turn unready.
		"--node-monitor-grace-period=24h",
		// The volume controllers create this directory, by default under /usr/libexec.
		"--flex-volume-plugin-dir="+filepath.Join(c.dir, "volume-plugins"),
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
	)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() { cancel(errors.Join(errors.New("it exited"), cmd.Wait())) }()

	// It has no port to probe, but its first work shows: the default ServiceAccount.
	core, err := corev1client.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		_, err := core.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		return true, err
	})
	if err != nil {
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s: %w\n%s", controllerManagerBinary, errors.Join(err, context.Cause(ctx)), output[max(0, len(output)-2000):])
	}
	return nil
}
