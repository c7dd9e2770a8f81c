package ensure_test

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	admissionreviewv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

func TestPruneSparesWhatItCannotProve(t *testing.T) {
	eachInItsWorld(t, map[string]func(*world){
		"a replica in another namespace": func(w *world) {
			other := newWorld(t)
			ours := w.ensure(secret(), ensure.Created).Object
			other.createAs("replicator", with(ours, forRestore), nil)
			set := ensure.New(w.admin, manager).For(w.owner, ensure.Prune(&corev1.SecretList{}), ensure.PruneIn(w.Namespace, other.Namespace))
			_, err := set.Object(w.ctx, w.here(secret()))
			_, _, err = set.Finish(w.ctx, err)
			must(w.t, err)
			other.exist(map[string]bool{"web": true}, anySecret)
		},
		"another kind that inherits the metadata": func(w *world) {
			child := w.ensure(widget(), ensure.Created).Object
			w.createAs("widget-operator", secret(func(o client.Object) { o.SetLabels(child.GetLabels()); o.SetAnnotations(child.GetAnnotations()) }), nil)
			set := w.set(ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty())
			_, err := set.Object(w.ctx, w.here(widget()))
			_, _, err = set.Finish(w.ctx, err)
			must(w.t, err)
			w.exist(map[string]bool{"web": true}, anySecret)
		},
		"someone's backup of a child, with the reference to its owner": func(w *world) {
			ours := w.ensure(secret(), ensure.Created).Object
			backup := with(ours, forRestore, named("backup"))
			backup.SetOwnerReferences(ours.GetOwnerReferences())
			w.createAs(editor, backup, nil)
			// kubectl get --show-managed-fields brings our entry along too.
			w.createAs(editor, with(backup, named("whole")), nil)
			w.edit(editor, secret(named("whole")), func(o client.Object) { o.SetManagedFields(ours.GetManagedFields()) })
			_, _, err := w.set(ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
			must(w.t, err)
			w.exist(map[string]bool{"web": false, "backup": true, "whole": true}, anySecret)
		},
		"a recent write that someone has replaced": func(w *world) {
			w.ensure(secret(), ensure.Created)
			must(w.t, w.admin.Delete(w.ctx, w.here(secret())))
			w.createAs(editor, secret(), nil)
			_, _, err := w.set(ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
			must(w.t, err)
			w.exist(map[string]bool{"web": true}, anySecret)
		},
		"a restored object whose bare digest proves nothing": func(w *world) {
			w.withBareDigests(func() { w.ensure(secret(), ensure.Created) })
			w.settled(secret())
			backup := with(w.live(secret()), forRestore)
			must(w.t, w.admin.Delete(w.ctx, w.here(secret())))
			w.createAs("backup-tool", backup, nil)
			w.restart()
			_, _, err := w.set(ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
			must(w.t, err)
			w.exist(map[string]bool{"web": true}, anySecret)
		},
	})
}

func TestPruneTakesNoChildForACopy(t *testing.T) {
	adoptsCopy := func(withManagedFields bool, opts ...ensure.Option) func(*world) {
		return func(w *world) {
			var originalOpts []ensure.Option
			if withManagedFields { // so that nothing but its location differs
				originalOpts = opts
			}
			original := w.ensure(secret(), ensure.Created, originalOpts...).Object
			copied := with(original, forRestore, named("copy"))
			copied.SetOwnerReferences(original.GetOwnerReferences())
			w.createAs(editor, copied, nil)
			if withManagedFields {
				w.edit(editor, copied, func(o client.Object) { o.SetManagedFields(original.GetManagedFields()) })
			}
			_, err := w.try(secret(named("copy")), opts...)
			must(w.t, err)
			w.ensure(secret(named("copy")), ensure.Unchanged, opts...)

			_, _, err = w.set(ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
			must(w.t, err)
			w.exist(map[string]bool{"web": false, "copy": false}, anySecret)
		}
	}
	ignoresDigest := ensure.Ignore(`metadata.annotations["workloadkit/digest"]`)
	eachInItsWorld(t, map[string]func(*world){
		"a copy that has been ensured since": adoptsCopy(false),
		"the same, with managedFields":       adoptsCopy(true),
		"the same, and only to be created":   adoptsCopy(true, ensure.CreateOnly()),
		"the same, whose digest is ignored":  adoptsCopy(false, ignoresDigest),
		"a cluster-scoped one, with a stray namespace": func(w *world) {
			role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Namespace}}
			for _, want := range []ensure.Action{ensure.Created, ensure.Unchanged} {
				result, err := ensure.New(w.admin, manager).For(w.owner).Object(w.ctx, role, ensure.NoOwnerReference())
				must(w.t, err)
				equal(w.t, "action", want, result.Action)
			}
			_, _, err := ensure.New(w.admin, manager).For(w.owner, ensure.Prune(&rbacv1.ClusterRoleList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
			must(w.t, err)
			equal(w.t, "is gone", true, apierrors.IsNotFound(w.admin.Get(w.ctx, client.ObjectKey{Name: role.Name}, role)))
		},
	})
}

// withBareDigests strips the identity from the digests that are sent.
func (w *world) withBareDigests(do func()) {
	suffix := regexp.MustCompile(`(1-[0-9a-f]{32})\.[0-9a-f]{8}(\.0)?`)
	w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.Body != nil {
			body, _ := io.ReadAll(r.Body)
			body = suffix.ReplaceAll(body, []byte("$1"))
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		}
		return next.RoundTrip(r)
	}
	do()
	w.intercept = nil
	w.restart()
}

func TestBareDigestIsAsGood(t *testing.T) {
	eachInItsWorld(t, map[string]func(*world){
		"steady": func(w *world) {
			for _, obj := range []client.Object{deployment(envFromField), statefulSet(claimTemplate), secret(), service(), widget(), cronJob()} {
				w.withBareDigests(func() { w.ensure(obj, ensure.Created) })
				w.settled(obj)
			}
		},
		"a repair keeps the digest": func(w *world) {
			obj := with(widget(), label("a", "b"))
			w.withBareDigests(func() { w.ensure(obj, ensure.Created) })
			before := w.live(obj).GetAnnotations()["workloadkit/digest"]
			w.edit(editor, obj, label("a", "c"))
			equal(w.t, "digest", before, w.ensure(obj, ensure.Repaired).Object.GetAnnotations()["workloadkit/digest"])
		},
		"zero gives way": func(w *world) {
			w.withBareDigests(func() { w.ensure(deployment(paused), ensure.Created) })
			w.converge(deployment(paused, replicas(nil)))
			w.equalsFreshCreate(deployment(paused, scaled(1)))
		},
	})
}

func TestWhoseZeroItIs(t *testing.T) {
	expect := func(w *world, want int32, opts ...ensure.Option) {
		w.restart()
		equal(w.t, "replicas", want, *w.converge(deployment(paused, replicas(nil)), opts...).(*appsv1.Deployment).Spec.Replicas)
	}
	eachInItsWorld(t, map[string]func(*world){
		"after a hand edit of another field": func(w *world) {
			w.ensure(deployment(paused), ensure.Created)
			w.edit(editor, deployment(), image("web:debug"))
			expect(w, 1)
		},
		"ignored all along": func(w *world) {
			w.ensure(deployment(paused), ensure.Created, ensure.Ignore("spec.replicas"))
			expect(w, 0, ensure.Ignore("spec.replicas"))
		},
		"ignored from now on": func(w *world) {
			w.ensure(deployment(paused), ensure.Created)
			expect(w, 0, ensure.Ignore("spec.replicas"))
		},
		"as another Ignore is added": func(w *world) {
			w.ensure(deployment(paused), ensure.Created)
			expect(w, 1, ensure.Ignore(appPath+".image"))
		},
		"theirs after ours": func(w *world) {
			w.ensure(deployment(paused), ensure.Created)
			w.autoscale(deployment(), 2)
			w.autoscale(deployment(), 0)
			expect(w, 0)
		},
		"a StatefulSet with a default in an atomic list": func(w *world) {
			w.ensure(statefulSet(claimTemplate, envFromField, volume(fromProjected)), ensure.Created)
			w.restart()
			live := w.converge(statefulSet(claimTemplate, replicas(nil), image("web:2")))
			equal(w.t, "replicas", 1, *live.(*appsv1.StatefulSet).Spec.Replicas)
		},
	})
}

// The webhook pins a tag to a digest, and the tag has moved since the create.
func TestMovedPinRollsNothing(t *testing.T) {
	row := func(step func(*world) client.Object) func(*world) {
		return func(w *world) {
			pin := "@1"
			w.admit(deployment(), func(_ admissionreviewv1.Operation, obj client.Object) error {
				if c := &templateOf(obj).Spec.Containers[0]; !strings.Contains(c.Image, "@") {
					c.Image += pin
				}
				return nil
			})
			w.ensure(deployment(paused, label("a", "b")), ensure.Created)
			pin = "@2"
			obj := step(w)
			equal(w.t, "rollouts", 0, w.countRollouts(obj, func() { w.converge(obj) }))
		}
	}
	same := deployment(paused, label("a", "b"))
	eachInItsWorld(t, map[string]func(*world){
		"a restart":                    row(func(w *world) client.Object { w.restart(); return same }),
		"we change a label":            row(func(*world) client.Object { return with(same, label("a", "c")) }),
		"someone adds a label":         row(func(w *world) client.Object { w.edit(editor, same, label("x", "y")); return same }),
		"someone scales":               row(func(w *world) client.Object { w.edit(editor, same, scaled(2)); return same }),
		"someone changes our label":    row(func(w *world) client.Object { w.edit(editor, same, label("a", "c")); return same }),
		"the same, and then a restart": row(func(w *world) client.Object { w.edit(editor, same, label("a", "c")); w.restart(); return same }),
		"someone adds a sidecar":       row(func(w *world) client.Object { w.edit(editor, same, container("sidecar")); return same }),
	})
}

// The operator of a custom resource may copy its annotations to pods.
func TestAnnotationsOfACustomResourceStay(t *testing.T) {
	colored := func(color string) *Widget { return widget(func(s *WidgetSpec) { s.Color = color }) }
	goesThrough := func(w *world, opts ...ensure.Option) {
		before := w.live(widget()).GetAnnotations()
		for _, color := range []string{"green", "red", "black", "red"} {
			w.restart()
			live := w.ensure(colored(color), ensure.Updated, opts...).Object.(*Widget)
			equal(w.t, "color", color, live.Spec.Color)
			equal(w.t, "annotations", before, live.Annotations)
			w.settled(colored(color), opts...)
		}
	}
	eachInItsWorld(t, map[string]func(*world){
		"through changes, and back": func(w *world) {
			w.ensure(colored("red"), ensure.Created)
			goesThrough(w)
		},
		"through a change that only adds a null": func(w *world) {
			withValues := func(values map[string]any) client.Object {
				return with(asUnstructured(w.t, widget()), specField("values", values))
			}
			w.ensure(withValues(map[string]any{"a": "1"}), ensure.Created)
			w.ensure(withValues(map[string]any{"a": "2"}), ensure.Updated)
			last := withValues(map[string]any{"a": "2", "affinity": nil})
			w.ensure(last, ensure.Updated)
			w.equalsFreshCreate(last)
			w.settled(last)
		},
		"through an adoption": func(w *world) {
			w.createAs(editor, colored("red"), nil)
			goesThrough(w, ensure.Adopt())
		},
		"a replacement has its own digest": func(w *world) {
			withID := func(id, color string) *Widget { return widget(func(s *WidgetSpec) { s.ID, s.Color = id, color }) }
			opts := []ensure.Option{ensure.Recreate(), ensure.Ignore("spec.tags")}
			w.ensure(withID("a", "red"), ensure.Created, opts...)
			for _, obj := range []*Widget{withID("b", "green"), withID("a", "red")} {
				w.restart()
				w.ensure(obj, ensure.Recreated, opts...)
				w.equalsFreshCreate(obj)
			}
		},
	})
}
