package recipes

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
)

// Each block of the page is the body of one of these functions. TestPageHasTheTestedCode checks that.

func autoscale(ctx context.Context, children *ensure.Set, app *App) error {
	desired := deployment(app)
	if app.Spec.Autoscale {
		desired.Spec.Replicas = nil
	}
	_, err := children.Deployment(ctx, desired)
	if err == nil && app.Spec.Autoscale {
		_, err = children.Object(ctx, autoscaler(app))
	}
	return err
}

func readManifest(manifest io.Reader) ([]client.Object, error) {
	var objs []client.Object
	for decoder := yaml.NewYAMLToJSONDecoder(manifest); ; {
		obj := &unstructured.Unstructured{}
		if err := decoder.Decode(obj); errors.Is(err, io.EOF) {
			return objs, nil
		} else if err != nil {
			return nil, err
		}
		if obj.IsList() {
			list, err := obj.ToList()
			if err != nil {
				return nil, err
			}
			for _, item := range list.Items {
				objs = append(objs, &item)
			}
		} else if obj.Object != nil { // a document may have only comments
			objs = append(objs, obj)
		}
	}
}

func installAddOn(ctx context.Context, mgr manager.Manager, objs []client.Object) error {
	kit, builder, err := wiring.New(ctx, mgr, wiring.Config{
		Name: "add-on", For: &App{}, Children: objs, Finalizer: "shop.example.com/add-on", NoInputs: true,
	})
	if err != nil {
		return err
	}
	return builder.Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		app := &App{}
		if err := mgr.GetClient().Get(ctx, request.NamespacedName, app); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		children := kit.For(app)
		return children.Report(ctx, children.All(ctx, objs, ensure.Adopt()), &app.Status.Conditions)
	}))
}

func shareSelector(ctx context.Context, children *ensure.Set, app *App) error {
	_, err := children.Service(ctx, service(app), ensure.Ignore(`spec.selector[~"platform.example.com/*"]`))
	return err
}

func queueJob(ctx context.Context, children *ensure.Set, app *App) error {
	desired := job(app)
	desired.Spec.Suspend = ptr.To(true)
	_, err := children.Object(ctx, desired,
		ensure.Once(app.Spec.Image, &app.Status.Migrated),
		ensure.Ignore("spec.suspend", "spec.template.spec.nodeSelector", "spec.template.spec.tolerations"))
	return err
}

func renameService(ctx context.Context, children *ensure.Set, app *App) error {
	old, err := children.Absent(ctx, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name + "-old"}})
	if err != nil {
		return err
	}
	if !old.Status.Ready() {
		return old.Status.Err() // a finalizer holds it, and so its port
	}
	_, err = children.Service(ctx, service(app))
	return err
}

func waitForMigration(ctx context.Context, children *ensure.Set, app *App) error {
	migration, err := children.Object(ctx, job(app), ensure.Once(app.Spec.Image, &app.Status.Migrated))
	if err != nil {
		return err
	}
	if !migration.Status.Ready() {
		return migration.Status.Err()
	}
	_, err = children.Deployment(ctx, deployment(app))
	return err
}

type reconciler struct {
	client.Client
	kit *wiring.Kit
}

func (r *reconciler) shareChild(ctx context.Context, app *App) error {
	var apps AppList
	if err := r.List(ctx, &apps, client.InNamespace(app.Namespace)); err != nil {
		return err
	}
	slices.SortFunc(apps.Items, func(a, b App) int { return strings.Compare(a.Name, b.Name) })

	desired := trustBundle(app.Namespace)
	for _, user := range apps.Items {
		if user.DeletionTimestamp == nil {
			desired.OwnerReferences = append(desired.OwnerReferences,
				metav1.OwnerReference{APIVersion: "shop.example.com/v1", Kind: "App", Name: user.Name, UID: user.UID})
		}
	}
	if len(desired.OwnerReferences) == 0 {
		return nil // the last App is going, and a ConfigMap without references would stay for ever
	}
	_, err := r.kit.For(nil, ensure.Named("shared/"+app.Namespace)).Object(ctx, desired)
	return err
}

func logRestarts(config *wiring.Config) {
	config.EnsurerOptions = append(config.EnsurerOptions, ensure.WithHook(func(ctx context.Context, change ensure.Change) {
		if change.Restarts {
			log.FromContext(ctx).Info("Restarting pods", "why", change.String())
		}
	}))
}

func inAnotherCluster(ctx context.Context, ensurer *ensure.Ensurer, app *App) error {
	remote := ensurer.For(nil, ensure.Named(app.Namespace+"/"+app.Name), ensure.Prune(&appsv1.DeploymentList{}))
	_, err := remote.Deployment(ctx, deployment(app))
	status, _, err := remote.Finish(ctx, err)
	return errors.Join(err, status.Err())
}
