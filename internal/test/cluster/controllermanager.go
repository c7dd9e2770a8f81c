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

// The node lifecycle controller is left out, as it would evict the pods of the stand-in nodes.
const controllers = "deployment,replicaset,daemonset,statefulset,job,cronjob,disruption,garbagecollector," +
	"endpoint,endpointslice,resourcequota,namespace,serviceaccount,pvc-protection,pv-protection"

func (c *Cluster) startControllerManager(ctx context.Context) error {
	log, err := os.Create(filepath.Join(c.dir, controllerManagerBinary+".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(filepath.Join(c.dir, controllerManagerBinary),
		"--kubeconfig="+c.Kubeconfig,
		"--controllers="+controllers,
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
