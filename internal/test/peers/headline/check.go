package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/internal/test/peers/operators"
)

// An operator that did less would look cheaper. These checks fail the run if one does.

const pollEvery = 100 * time.Millisecond

type children struct {
	ConfigMap  corev1.ConfigMap
	Service    corev1.Service
	Deployment appsv1.Deployment
}

func (s *site) get(ctx context.Context, name string, obj client.Object) error {
	return s.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj)
}

func (s *site) patch(ctx context.Context, obj client.Object, patchType types.PatchType, patch string) error {
	return s.client.Patch(ctx, obj, client.RawPatch(patchType, []byte(patch)), client.FieldOwner("kubectl-edit"))
}

func (s *site) childrenOf(ctx context.Context, app string) (*children, error) {
	c := &children{}
	return c, errors.Join(s.get(ctx, app+"-files", &c.ConfigMap), s.get(ctx, app, &c.Service), s.get(ctx, app, &c.Deployment))
}

// sameContent leaves out what a cluster assigns, and what an operator notes for itself.
var sameContent = cmp.Options{
	cmpopts.IgnoreFields(metav1.ObjectMeta{}, "UID", "ResourceVersion", "Generation", "CreationTimestamp", "ManagedFields"),
	cmpopts.IgnoreFields(metav1.OwnerReference{}, "UID"),
	cmpopts.IgnoreFields(corev1.ServiceSpec{}, "ClusterIP", "ClusterIPs"),
	cmpopts.IgnoreTypes(appsv1.DeploymentStatus{}),
	cmp.Transformer("withoutNotes", func(entries map[string]string) map[string]string {
		kept := map[string]string{}
		for key, value := range entries {
			isNote := strings.HasPrefix(key, "workloadkit/") || strings.HasPrefix(key, operators.RecordPrefix)
			if !isNote && key != "deployment.kubernetes.io/revision" {
				kept[key] = value
			}
		}
		return kept
	}),
}

// checkSameChildren looks at the first App, which has a pod, and at the last, which has none.
func (s *site) checkSameChildren(ctx context.Context, other *site) error {
	for _, app := range []string{appName(0), appName(s.owners - 1)} {
		want, wantErr := other.childrenOf(ctx, app)
		got, gotErr := s.childrenOf(ctx, app)
		if err := errors.Join(wantErr, gotErr); err != nil {
			return err
		}
		if diff := cmp.Diff(want, got, sameContent); diff != "" {
			return fmt.Errorf("the children of %s differ (-%s +%s):\n%s", app, other.operator.Name, s.operator.Name, diff)
		}
	}
	return nil
}

// generations returns that of each Deployment, by name.
func (s *site) generations(ctx context.Context) (map[string]int64, error) {
	list := &appsv1.DeploymentList{}
	if err := s.client.List(ctx, list); err != nil {
		return nil, err
	}
	generations := map[string]int64{}
	for i := range list.Items {
		generations[list.Items[i].Name] = list.Items[i].Generation
	}
	return generations, nil
}

func (s *site) checkGenerations(ctx context.Context, want map[string]int64) error {
	got, err := s.generations(ctx)
	if err == nil && !maps.Equal(want, got) {
		return fmt.Errorf("the Deployments have other generations than they should (-want +got):\n%s", cmp.Diff(want, got))
	}
	return err
}

// rotateSecret returns once the App is ready on a new pod.
func (s *site) rotateSecret(ctx context.Context, name string) error {
	old, err := s.onlyPod(ctx, name)
	if err != nil {
		return err
	}
	err = s.patch(ctx, &corev1.Secret{ObjectMeta: named(name)}, types.MergePatchType, fmt.Sprintf(`{"stringData": {"password": %q}}`, rand.Text()))
	if err != nil {
		return err
	}
	return await(ctx, pollEvery, func() error {
		pod, err := s.onlyPod(ctx, name)
		if err != nil {
			return err
		}
		if pod == old {
			return fmt.Errorf("the pod %s still runs with the old Secret", pod)
		}
		return s.checkAppReady(ctx, name)
	})
}

func (s *site) onlyPod(ctx context.Context, app string) (string, error) {
	pods := &corev1.PodList{}
	if err := s.client.List(ctx, pods, client.MatchingLabels{"app.kubernetes.io/name": app}); err != nil {
		return "", err
	}
	if len(pods.Items) != 1 {
		return "", fmt.Errorf("the App %s has %d pods, not one", app, len(pods.Items))
	}
	return pods.Items[0].Name, nil
}

func (s *site) checkAppReady(ctx context.Context, name string) error {
	app := &v1.App{}
	if err := s.get(ctx, name, app); err != nil {
		return err
	}
	return checkReady(app)
}

// checkBehaviour spoils the last App for further measurements.
func (s *site) checkBehaviour(ctx context.Context, p *process) (repairsDrift bool, err error) {
	app := appName(s.owners - 1)
	repairsDrift, err = s.tryDrift(ctx, p, app)
	if err != nil {
		return false, err
	}
	if repairsDrift != s.operator.RepairsDrift {
		return false, errors.New("it has repaired hand edits, which it is said not to do")
	}
	return repairsDrift, s.checkRemovals(ctx, app)
}

// tryDrift edits a field that the operator sets in each child, and reports whether all are put back.
func (s *site) tryDrift(ctx context.Context, p *process, app string) (isRepaired bool, _ error) {
	want, err := s.childrenOf(ctx, app)
	if err != nil {
		return false, err
	}
	err = errors.Join(
		s.patch(ctx, want.ConfigMap.DeepCopy(), types.MergePatchType, `{"data": {"app.conf": "edited"}}`),
		s.patch(ctx, want.Service.DeepCopy(), types.MergePatchType, `{"spec": {"selector": {"app.kubernetes.io/name": "edited"}}}`),
		s.patch(ctx, want.Deployment.DeepCopy(), types.StrategicMergePatchType,
			`{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "edited:1"}]}}}}`))
	if err != nil {
		return false, err
	}
	errEdited := errors.New("hand edits are still there")
	checkRepaired := func() error {
		got, err := s.childrenOf(ctx, app)
		if err == nil && !cmp.Equal(want, got, sameContent) {
			return fmt.Errorf("%w:\n%s", errEdited, cmp.Diff(want, got, sameContent))
		}
		return err
	}
	if s.operator.RepairsDrift {
		return true, await(ctx, pollEvery, checkRepaired)
	}

	// Give it every chance.
	if err := p.resync(ctx, s.owners); err != nil {
		return false, err
	}
	err = checkRepaired()
	if errors.Is(err, errEdited) {
		return false, nil
	}
	return true, err
}

// checkRemovals drops an App's ports and overrides, and then switches its mode.
func (s *site) checkRemovals(ctx context.Context, name string) error {
	app := &v1.App{ObjectMeta: named(name)}
	if err := s.patch(ctx, app, types.MergePatchType, `{"spec": {"ports": null, "podTemplate": null}}`); err != nil {
		return err
	}
	err := await(ctx, pollEvery, func() error {
		deployment := &appsv1.Deployment{}
		if err := s.get(ctx, name, deployment); err != nil {
			return err
		}
		container := deployment.Spec.Template.Spec.Containers[0]
		if len(container.Ports) > 0 || len(container.Env) > 0 {
			return errors.New("the Deployment still has dropped ports or env vars")
		}
		return s.checkGone(ctx, name, &corev1.Service{})
	})
	if err != nil {
		return err
	}
	if err := s.patch(ctx, app, types.MergePatchType, `{"spec": {"mode": "DaemonSet"}}`); err != nil {
		return err
	}
	return await(ctx, pollEvery, func() error {
		return errors.Join(s.get(ctx, name, &appsv1.DaemonSet{}), s.checkGone(ctx, name, &appsv1.Deployment{}), s.checkAppReady(ctx, name))
	})
}

func (s *site) checkGone(ctx context.Context, name string, obj client.Object) error {
	err := s.get(ctx, name, obj)
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return err
	}
	return fmt.Errorf("the %T %s is no longer wanted, and still there", obj, name)
}
