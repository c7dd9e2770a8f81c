package readme

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

var databaseKind = schema.GroupVersionKind{Group: "backup.example.com", Version: "v1", Kind: "Database"}

// A database has a generated password, a migration, and a Deployment that reads the password.
type database struct {
	owner    *unstructured.Unstructured
	migrated string
	secret   ensure.Result[*corev1.Secret]
	job      ensure.Result[client.Object]
	server   ensure.Result[*appsv1.Deployment]
}

// reconcile is that of a new process.
func (d *database) reconcile(t *testing.T, c client.Client, stamp checksum.Option, adopt ensure.Option) error {
	t.Helper()
	ctx := t.Context()
	kit, err := wiring.NewWithoutManager(c, wiring.Config{
		Name: "db", For: d.owner, Children: []client.Object{&corev1.Secret{}, &batchv1.Job{}, &appsv1.Deployment{}},
	})
	cluster.Must(t, errors.Join(err, c.Get(ctx, client.ObjectKeyFromObject(d.owner), d.owner)))
	name, labels := metav1.ObjectMeta{Namespace: d.owner.GetNamespace(), Name: "db"}, map[string]string{"app": "db"}
	password := corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "db"}}}
	pod := corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: "db:1", EnvFrom: []corev1.EnvFromSource{password}}}}
	server := &appsv1.Deployment{ObjectMeta: name, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod},
	}}
	pod.RestartPolicy = corev1.RestartPolicyNever
	job := &batchv1.Job{ObjectMeta: name, Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: pod}}}

	children := kit.For(d.owner)
	if d.secret, err = ensure.Typed(ctx, children, &corev1.Secret{ObjectMeta: name}, ensure.Generate("password", ensure.Random(32)), adopt); err != nil {
		return err
	}
	if d.job, err = children.Object(ctx, job, ensure.Once("1", &d.migrated), adopt); err != nil {
		return err
	}
	if err := kit.Stamp(ctx, children, server, stamp); err != nil {
		return err
	}
	d.server, err = children.Deployment(ctx, server, adopt)
	return err
}

// restore creates an object as a backup tool does, without its status and owner references.
func restore(t *testing.T, c client.Client, obj client.Object, namespace string, withManagedFields bool) {
	t.Helper()
	entries := obj.GetManagedFields()
	obj.SetNamespace(namespace)
	obj.SetUID("")
	obj.SetResourceVersion("")
	obj.SetOwnerReferences(nil)
	obj.SetManagedFields(nil)
	cluster.Must(t, c.Create(t.Context(), obj, client.FieldOwner("backup-tool")))
	if withManagedFields {
		before := obj.DeepCopyObject().(client.Object)
		obj.SetManagedFields(entries)
		cluster.Must(t, c.Patch(t.Context(), obj, client.MergeFrom(before)))
	}
}

// This test follows docs/backup.md.
func TestRestoreFromBackup(t *testing.T) {
	hmac := checksum.HMAC([]byte("0123456789abcdef"))
	type outcome struct {
		IsRefused, Restarts bool
		Job                 string // its action and reason
	}
	const done = "Unchanged Ready"
	for _, tt := range []struct {
		name                                                           string
		stamp                                                          checksum.Option
		adopt                                                          ensure.Option
		elsewhere, withManagedFields, withoutLabel, isFromGit, isEarly bool
		want                                                           outcome
	}{
		{name: "by default", want: outcome{Restarts: true, Job: done}},
		{name: "under HMAC", stamp: hmac, want: outcome{Job: done}},
		{name: "with managedFields", stamp: hmac, withManagedFields: true, want: outcome{Job: done}},
		{name: "an owner from git", stamp: hmac, isFromGit: true, want: outcome{Job: "Created JobRunning"}},
		{name: "a Job that was running", stamp: hmac, isEarly: true, want: outcome{Job: "Skipped OutcomeUnknown"}},
		{name: "elsewhere", elsewhere: true, want: outcome{IsRefused: true}},
		{name: "elsewhere with Adopt", stamp: hmac, elsewhere: true, adopt: ensure.Adopt(), want: outcome{Restarts: true, Job: done}},
		{name: "elsewhere with managedFields", elsewhere: true, adopt: ensure.Adopt(), withManagedFields: true, want: outcome{IsRefused: true}},
		{name: "elsewhere without the label", elsewhere: true, adopt: ensure.Adopt(), withManagedFields: true, withoutLabel: true, want: outcome{Restarts: true, Job: done}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			env := cluster.New(t)
			env.InstallCRDs(t, fixture.CRD(databaseKind))
			c, ctx := env.Direct(t, env.Config, fixture.Scheme), t.Context()
			old := &database{owner: &unstructured.Unstructured{}}
			old.owner.SetGroupVersionKind(databaseKind)
			old.owner.SetNamespace(env.Namespace)
			old.owner.SetName("db")
			cluster.Eventually(t, func() error { return c.Create(ctx, old.owner) })

			cluster.Must(t, old.reconcile(t, c, tt.stamp, nil))
			cluster.Eventually(t, func() error {
				if old.migrated != "" || tt.isEarly {
					return c.Get(ctx, client.ObjectKeyFromObject(old.owner), old.owner)
				}
				return errors.Join(old.reconcile(t, c, tt.stamp, nil), errors.New("the Job has not succeeded"))
			})
			for _, obj := range []client.Object{old.secret.Object, old.job.Object, old.server.Object} {
				cluster.Must(t, c.Delete(ctx, obj, client.PropagationPolicy(metav1.DeletePropagationForeground)))
				cluster.Eventually(t, func() error {
					if err := c.Get(ctx, client.ObjectKeyFromObject(obj), obj.DeepCopyObject().(client.Object)); !apierrors.IsNotFound(err) {
						return fmt.Errorf("%T has not gone: %w", obj, err)
					}
					return nil
				})
			}
			cluster.Must(t, c.Delete(ctx, old.owner))

			namespace := env.Namespace
			if tt.elsewhere {
				namespace = cluster.New(t).Namespace
			}
			if tt.isFromGit {
				old.owner.SetAnnotations(nil)
			}
			for _, obj := range []client.Object{old.secret.Object, old.server.Object, old.owner} {
				if tt.withoutLabel {
					obj.SetLabels(nil)
				}
				restore(t, c, obj, namespace, tt.withManagedFields)
			}

			restored := &database{owner: old.owner}
			var got outcome
			var notOwned *ensure.NotOwnedError
			if err := restored.reconcile(t, c, tt.stamp, tt.adopt); errors.As(err, &notOwned) {
				got.IsRefused = true
			} else {
				cluster.Must(t, err)
				got.Restarts, got.Job = restored.server.Restarts, string(restored.job.Action)+" "+restored.job.Status.Reason
				if !cmp.Equal(old.secret.Object.Data, restored.secret.Object.Data) {
					t.Error("the password has changed")
				}
				if !metav1.IsControlledBy(restored.server.Object, restored.owner) {
					t.Error("the Deployment lacks its owner reference")
				}
			}
			if diff := cmp.Diff(tt.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
