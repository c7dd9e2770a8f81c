package migration

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// handMade is the operator before its port.
type handMade struct {
	client   client.Client
	accounts *accounts
}

func (r *handMade) reconcile(ctx context.Context, app *App) error {
	if app.DeletionTimestamp != nil {
		r.accounts.Remove(app)
		controllerutil.RemoveFinalizer(app, finalizer)
		return r.client.Update(ctx, app)
	}
	if controllerutil.AddFinalizer(app, finalizer) {
		return r.client.Update(ctx, app)
	}

	secret := credentials(app)
	if err := r.write(ctx, app, secret, func() {
		if secret.Data == nil {
			secret.Data = map[string][]byte{"password": []byte(rand.Text())}
		}
	}); err != nil {
		return err
	}
	r.accounts.Register(app, secret.Data["password"])

	web, db, svc := &appsv1.Deployment{ObjectMeta: named(app, "web")}, statefulSet(app), service(app)
	if err := r.write(ctx, app, web, func() {
		web.Spec = deployment(app, lossyMerge(webPod(app), app.Spec.Overrides)).Spec
		web.Spec.Template.Annotations = map[string]string{checksumAnnotation: oldChecksum(secret)}
	}); err != nil {
		return err
	}
	if err := r.write(ctx, app, db, func() { db.Spec.Template = statefulSet(app).Spec.Template }); err != nil {
		return err
	}
	if err := r.write(ctx, app, svc, func() { svc.Spec.Selector = service(app).Spec.Selector }); err != nil {
		return err
	}
	if err := r.migrate(ctx, app); err != nil {
		return err
	}

	condition := available(web)
	meta.SetStatusCondition(&app.Status.Conditions, condition)
	condition.Type = "Ready"
	meta.SetStatusCondition(&app.Status.Conditions, condition)
	app.Status.Phase, app.Status.ObservedGeneration = phase(condition.Status == metav1.ConditionTrue), app.Generation
	return r.client.Status().Update(ctx, app)
}

func (r *handMade) write(ctx context.Context, app *App, obj client.Object, mutate func()) error {
	_, err := controllerutil.CreateOrUpdate(ctx, r.client, obj, func() error {
		mutate()
		return controllerutil.SetControllerReference(app, obj, r.client.Scheme())
	})
	return err
}

// migrate runs the Job once for each schema, and deletes it when it has succeeded.
func (r *handMade) migrate(ctx context.Context, app *App) error {
	run := job(app)
	if app.Status.Migrated == app.Spec.Schema {
		return client.IgnoreNotFound(r.client.Delete(ctx, run, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	}
	err := r.write(ctx, app, run, func() {})
	if run.Status.CompletionTime != nil {
		app.Status.Migrated = app.Spec.Schema
	}
	return err
}

// lossyMerge takes only the service account and the env vars, which it sorts.
func lossyMerge(pod, overrides corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	pod.Spec.ServiceAccountName = overrides.Spec.ServiceAccountName
	container := &pod.Spec.Containers[0]
	for _, override := range overrides.Spec.Containers {
		container.Env = append(container.Env, override.Env...)
	}
	slices.SortFunc(container.Env, func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) })
	return pod
}
