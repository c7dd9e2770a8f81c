package compat

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/storage"
	"github.com/workloadkit/workloadkit/podtemplate"
	"github.com/workloadkit/workloadkit/readiness"
)

// A situation is what a process has left behind, perhaps halfway through a job. The
// next release must take it from there. Do not change what a program asks for.
type situation struct {
	leave      func(*stage, program) // on a real cluster; nil for a program that is run until it is ready
	program    program
	set        string // its name
	firstWrite string // of the next process, as a regular expression; empty for none
	upgrade    string // takes its place for what release 2 has left
}

var situations = map[string]situation{
	"generated": {upgrade: `^patch Secret main .*"password":"bm90IGEgcmVhbCBvbmU=".*"workloadkit/deletion-policy":"Retain"`, program: ensures(&corev1.Secret{}, ensure.Generate("password", func() ([]byte, error) { return []byte("not a real one"), nil }))},
	"digests": {program: func(ctx context.Context, set children) error {
		atomic := web("a", ptr.To[int32](0))
		atomic.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "a", Value: "b"}}
		null := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Widget", "spec": map[string]any{"size": nil}}}
		return errors.Join(ensures(atomic, ensure.Ignore("spec.template.spec.tolerations[0].value"))(ctx, set), ensures(null, ensure.ReadyWhen(readiness.Exists))(ctx, set))
	}},
	"kept": {
		leave: func(s *stage, p program) {
			s.applyAsKubectl(corev1apply.Secret("main", s.owner.Namespace).WithStringData(map[string]string{"old": "1", "user": "app"}))
			s.settle(p)
		},
		program: ensures(&corev1.Secret{}, ensure.Adopt(), ensure.TakeOverFrom("kubectl"), ensure.Ignore("data.user")),
	},
	"strategic": {program: func(ctx context.Context, set children) (err error) {
		desired := web("a", ptr.To[int32](0))
		overrides := `spec: {containers: [{name: proxy, image: "proxy:1"}, {name: app, env: [{name: B}, {name: A}]}]}`
		desired.Spec.Template, err = podtemplate.Merger{Strategic: true}.Patch(desired.Spec.Template, []byte(overrides))
		return errors.Join(err, ensures(desired)(ctx, set))
	}},
	"once": {upgrade: `^patch ConfigMap owner .*"workloadkit/once-[0-9a-f]{20}":"{\\"done\\":\\"v1\\"}"`, program: ensures(job(nil), ensure.Once("v1", new(string)))},
	"grown": {
		leave: func(s *stage, p program) {
			s.settle(ensures(database("1Gi", ptr.To[int32](2)), ensure.GrowClaims()))
			s.settle(p)
		},
		program: ensures(database("2Gi", ptr.To[int32](2)), ensure.GrowClaims()),
	},
	"halfway-grown": {
		leave: func(s *stage, p program) {
			s.settle(ensures(database("1Gi", ptr.To[int32](2))))
			s.dieAfterDeleting(&appsv1.StatefulSet{}, p)
		},
		program:    ensures(database("2Gi", nil), ensure.GrowClaims()),
		firstWrite: `^create StatefulSet main .*"replicas":2.*"storage":"2Gi"`,
	},
	"halfway-recreated": {
		leave: func(s *stage, p program) {
			s.settle(ensures(web("a", ptr.To[int32](3))))
			s.dieAfterDeleting(&appsv1.Deployment{}, p)
		},
		program:    ensures(web("b", nil), ensure.Recreate()),
		firstWrite: `^patch Deployment main .*"replicas":3`,
	},
	"halfway-deleted": {
		leave: func(s *stage, _ program) {
			s.settle(ensures(database("1Gi", ptr.To[int32](2))))
			s.scaleDownToDelete()
		},
		program:    ensures(database("1Gi", nil)),
		firstWrite: `^patch StatefulSet main .*"replicas":2`,
	},
	"halfway-repaired": {
		leave: func(s *stage, _ program) {
			labelled := web("a", ptr.To[int32](0))
			labelled.Labels = map[string]string{"tier": "front"}
			s.settle(ensures(labelled))
			s.dieWhileRepairingALabel("tier", ensures(labelled))
		},
		program:    ensures(web("a", ptr.To[int32](0))),
		firstWrite: `^patch Deployment main .*"tier":null`,
	},
	"halfway-taken-over": {
		leave: func(s *stage, p program) {
			s.createWithASharedSecurityContext(web("a", ptr.To[int32](0)))
			s.dieBetweenTwoWrites(p)
		},
		program:    ensures(web("a", ptr.To[int32](0)), ensure.Adopt(), ensure.TakeOverFrom("old-operator")),
		firstWrite: `^patch Deployment main .*"workloadkit/digest"`,                 // the content is as desired by then
		upgrade:    `^patch Deployment main .*"securityContext":{"runAsUser":null}`, // and the fsGroup stays
	},
	"halfway-taken-over-later": {
		leave: func(s *stage, _ program) {
			withDNS := web("a", ptr.To[int32](0))
			withDNS.Spec.Template.Spec.DNSConfig = &corev1.PodDNSConfig{Searches: []string{"example.com"}}
			s.createWithASharedSecurityContext(web("a", ptr.To[int32](0)))
			s.settle(ensures(withDNS, ensure.Adopt()))
			s.editPodSpec(`{"dnsConfig":{"nameservers":["192.0.2.1"]}}`)
			s.dieBetweenTwoWrites(ensures(withDNS, ensure.TakeOverFrom("old-operator")))
		},
		program:    ensures(web("a", ptr.To[int32](0))),
		firstWrite: `^patch Deployment main .*"dnsConfig":null`,
		upgrade:    `^patch Deployment main .*"dnsConfig":null.*"securityContext":{"runAsUser":null}`,
	},
	"deferred": {
		leave: func(s *stage, p program) {
			s.createWithASharedSecurityContext(web("a", ptr.To[int32](0)))
			s.settle(ensures(web("a", ptr.To[int32](0)), ensure.Adopt(), ensure.TakeOverFrom("old-operator"), ensure.DeferRollout()))
			s.settle(p)
		},
		program: ensures(web("a", ptr.To[int32](0)), ensure.TakeOverFrom("old-operator")),
	},
	"generated-and-no-longer-named": {
		leave: func(s *stage, _ program) {
			s.settle(ensures(&corev1.Secret{}, ensure.Generate("password", func() ([]byte, error) { return []byte("not a real one"), nil }), ensure.Disposable()))
		},
		program: ensures(&corev1.Secret{}, ensure.Disposable()),
	},
	"manifest": {program: manifest},
	"manifest-of-a-deleted-owner": {
		leave:   func(s *stage, p program) { s.settle(p); s.deleteOwner(metav1.DeletePropagationBackground) },
		program: manifest, firstWrite: "^delete Widget",
	},
	"halfway-started": {
		leave:      func(s *stage, p program) { s.dieAfterCreating(&batchv1.Job{}, p) },
		program:    ensures(job(nil), ensure.Once("v1", new(string))),
		firstWrite: `^patch ConfigMap owner .*"workloadkit/once-[0-9a-f]{20}":"{\\"started\\":\\"v1\\"}"`,
	},
	"ttl": {program: ensures(job(ptr.To[int32](60)))},
	"owner-deleted-after-keep": {
		leave: func(s *stage, _ program) {
			s.settle(clusterRole)
			s.settle(func(ctx context.Context, set children) error {
				set.Keep(&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: set.namespace}})
				return ensures(&corev1.ConfigMap{})(ctx, set)
			})
			s.deleteOwner(metav1.DeletePropagationBackground)
		},
		program: func(context.Context, children) error { return nil }, firstWrite: `^patch ConfigMap owner .*"finalizers":(\[\]|null)`,
	},
	"finalizer":        {program: clusterRole, upgrade: addsOrphanEntry},
	"finalizer-named":  {program: clusterRole, upgrade: addsOrphanEntry, set: "access"},
	"finalizer-hashed": {program: clusterRole, upgrade: addsOrphanEntry, set: "no valid/name"},
	"owner-deleted": {
		leave:   func(s *stage, p program) { s.settle(p); s.deleteOwner(metav1.DeletePropagationBackground) },
		program: clusterRole, firstWrite: "^delete ClusterRole",
	},
	"owner-orphans": {
		leave:   func(s *stage, p program) { s.settle(p); s.deleteOwner(metav1.DeletePropagationOrphan) },
		program: clusterRole, firstWrite: `^patch ConfigMap owner .*"finalizers":(\[\]|null)`,
	},
}

// addsOrphanEntry matches no patch that has finalizers, which would come first.
const addsOrphanEntry = `^patch ConfigMap owner {"apiVersion":"v1","kind":"ConfigMap","metadata":{"managedFields":.*"workloadkit-finalizer"`

type program func(context.Context, children) error

// children is a set, and the namespace of its owner.
type children struct {
	*ensure.Set
	namespace string
}

// run is one reconcile of a new process. A wait is an error.
func (p program) run(ctx context.Context, c client.Client, namespace, setName string) error {
	owner := &corev1.ConfigMap{}
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "owner"}, owner); err != nil {
		return err
	}
	kinds := []client.ObjectList{&rbacv1.ClusterRoleList{}}
	if strings.HasPrefix(namespace, "manifest") {
		kinds = append(kinds, &appsv1.DeploymentList{}, &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "WidgetList"}})
	}
	set := ensure.New(c, "shop-operator").For(owner, ensure.Named(setName), ensure.Finalizer("example.com/children"), ensure.Prune(kinds...))
	status, _, err := set.Finish(ctx, p(ctx, children{set, owner.GetNamespace()}))
	return errors.Join(err, status.Err())
}

// ensures names obj "main", and puts it beside the owner.
func ensures(obj client.Object, opts ...ensure.Option) program {
	return func(ctx context.Context, set children) error {
		desired := obj.DeepCopyObject().(client.Object)
		desired.SetNamespace(set.namespace)
		desired.SetName("main")
		_, err := set.Object(ctx, desired, opts...)
		return err
	}
}

func clusterRole(ctx context.Context, set children) error {
	_, err := set.Object(ctx, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: set.namespace}})
	return err
}

func manifest(ctx context.Context, set children) error {
	widget := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Widget"}}
	objs := []client.Object{widget, web("a", ptr.To[int32](0))}
	for _, obj := range objs {
		obj.SetNamespace(set.namespace)
		obj.SetName("main")
	}
	return set.All(ctx, objs, ensure.ReadyWhen(readiness.Exists))
}

func job(ttl *int32) *batchv1.Job {
	j := &batchv1.Job{Spec: batchv1.JobSpec{TTLSecondsAfterFinished: ttl, Template: web("a", nil).Spec.Template}}
	j.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return j
}

func web(app string, replicas *int32) *appsv1.Deployment {
	d := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: replicas}}
	d.Spec.Template.Labels = map[string]string{"app": app}
	d.Spec.Selector = &metav1.LabelSelector{MatchLabels: d.Spec.Template.Labels}
	d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: "web:1", Env: []corev1.EnvVar{{Name: "A"}}}}
	return d
}

func database(size string, replicas *int32) *appsv1.StatefulSet {
	claim := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}}
	claim.Spec.AccessModes, claim.Spec.StorageClassName = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, ptr.To(storage.Expandable)
	claim.Spec.Resources.Requests = corev1.ResourceList{"storage": resource.MustParse(size)}
	pods := web("db", nil).Spec
	return &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{
		Replicas: replicas, Selector: pods.Selector, Template: pods.Template, VolumeClaimTemplates: []corev1.PersistentVolumeClaim{claim},
	}}
}

func TestTheNextProcessGoesOn(t *testing.T) {
	files, err := filepath.Glob("testdata/*/situations/*.yaml")
	if err != nil || len(files) < len(situations) {
		t.Fatalf("%d files for %d situations: %v", len(files), len(situations), err)
	}
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			name := strings.TrimSuffix(filepath.Base(file), ".yaml")
			var writes []string
			c := loadSnapshot(t, file).client(func(write string) { writes = append(writes, write) })
			err := situations[name].program.run(t.Context(), c, name, situations[name].set)
			want := situations[name].firstWrite
			if upgrade := situations[name].upgrade; upgrade != "" && strings.HasPrefix(file, "testdata/2/") {
				want = upgrade
			}
			switch {
			case want == "":
				if err != nil || len(writes) > 0 {
					t.Errorf("want it ready with no write; got %v after %q", err, writes)
				}
			case len(writes) == 0 || !regexp.MustCompile(want).MatchString(writes[0]):
				t.Errorf("want a first write like %s; got %q and %v", want, writes, err)
			}
		})
	}
}
