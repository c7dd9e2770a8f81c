package wiring_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

// viewer returns a client that has only the role view.
func (o *operator) viewer() client.Client {
	must(o.t, o.Client.Create(o.t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: o.named("viewer"), Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "viewer"}},
		RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"},
	}))
	config := rest.CopyConfig(o.Config)
	config.Impersonate.UserName = "viewer"
	c := o.Direct(o.t, config, nil)
	o.until("the role holds", func() bool { return c.List(o.t.Context(), &corev1.PodList{}, client.InNamespace(o.Namespace)) == nil })
	return c
}

func TestTheRoleViewShowsNothingThatConfirmsAPassword(t *testing.T) {
	for _, beginning := range []string{"new", "adopted", "upgraded"} {
		t.Run(beginning, func(t *testing.T) {
			o, ctx := newOperator(t, &appsv1.Deployment{}, &corev1.Secret{}), t.Context()
			// What someone who knows the password, and not the UID, computes.
			known := o.deployment("web:1")
			must(t, checksum.Stamp(ctx, nil, o.Namespace, &known.Spec.Template, checksum.Using(o.secret("hunter2"))))
			unkeyed := known.Spec.Template.Annotations[checksum.Annotation]

			if running := o.deployment("web:1"); beginning != "new" {
				if beginning == "upgraded" {
					running.Annotations = map[string]string{"workloadkit/checksum-baseline": unkeyed}
				}
				must(t, o.admin.Create(ctx, o.secret("hunter2")))
				must(t, o.admin.Create(ctx, running))
			}
			o.start(func(ctx context.Context, children *ensure.Set, shop *fixture.Shop) error {
				if _, err := children.Object(ctx, o.secret("hunter2"), ensure.Adopt()); err != nil {
					return err
				}
				return o.stamping(ctx, children, shop)
			})
			o.awaitRollouts(1)

			viewer := o.viewer()
			equal(t, "the Secret is forbidden", true, apierrors.IsForbidden(viewer.Get(ctx, client.ObjectKeyFromObject(o.secret("")), &corev1.Secret{})))
			var visible string
			o.until("the Secret's event is there", func() bool {
				visible = ""
				for _, list := range []client.ObjectList{&appsv1.DeploymentList{}, &appsv1.ReplicaSetList{}, &corev1.PodList{}, &corev1.EventList{}} {
					must(t, viewer.List(ctx, list, client.InNamespace(o.Namespace)))
					text, err := yaml.Marshal(list)
					must(t, err)
					visible += string(text)
				}
				return strings.Contains(visible, "kind: Secret")
			})
			equal(t, "it shows the unkeyed checksum", false, strings.Contains(visible, unkeyed))
			equal(t, "it shows the UID", false, strings.Contains(visible, string(o.live(o.secret("")).GetUID())))
		})
	}
}

func TestOnlyNewContentRollsPods(t *testing.T) {
	o, ctx := newOperator(t, &appsv1.Deployment{}), t.Context()
	must(t, o.admin.Create(ctx, o.secret("first")))
	o.start(o.stamping)
	o.awaitRollouts(1)

	o.patch(o.secret(""), `{"metadata": {"annotations": {"only": "metadata"}}}`)
	o.awaitRollouts(1)
	equal(t, "generation after a change of metadata", 1, o.live(o.deployment("")).GetGeneration())

	for rollouts, password := range []string{"first", "second"} {
		must(t, o.admin.Delete(ctx, o.secret("")))
		o.await("InputMissing")
		must(t, o.admin.Create(ctx, o.secret(password)))
		o.awaitRollouts(rollouts + 1)
	}
}

func TestARestartReadsNoInput(t *testing.T) {
	o := newOperator(t, &appsv1.Deployment{})
	must(t, o.admin.Create(t.Context(), o.secret("first")))
	t.Run("before", func(t *testing.T) {
		earlier := &operator{Env: o.Env, t: t, admin: o.admin, shop: o.shop, config: o.config, cache: o.cache, user: o.user, requests: o.requests}
		earlier.start(earlier.stamping)
		earlier.awaitRollouts(1)
	})
	o.requests.Take()
	o.start(o.stamping)
	o.wake()
	for _, request := range o.requests.Take() {
		if strings.Contains(request, "/namespaces/"+o.Namespace+"/secrets") {
			t.Errorf("it has sent %s", request)
		}
	}
}

func TestAnAdoptionThatChangesAnInputRollsPods(t *testing.T) {
	withKey := func(key string) func(*corev1.Secret) {
		return func(s *corev1.Secret) { s.Data[key] = []byte("new") }
	}
	tests := []struct {
		name    string
		change  func(*corev1.Secret)
		earlier ensure.SetOption // if an earlier set makes the change, and this one finds it made
		rolls   bool
	}{
		{"a key in use", withKey("password"), nil, true},
		{"a new key with a dot", withKey(".tls.crt"), nil, true},
		{"an excluded key", withKey("reloaded"), nil, false},
		{"a label", func(s *corev1.Secret) { s.Labels = map[string]string{"a": "b"} }, nil, false},
		{"the same value as stringData", func(s *corev1.Secret) { s.Data, s.StringData = nil, map[string]string{"password": "old"} }, nil, false},
		{"in an earlier reconcile", withKey("password"), ensure.Named("earlier"), true},
		{"only in a plan", withKey("password"), ensure.DryRun(), false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			o, ctx := newOperator(t, &appsv1.Deployment{}, &corev1.Secret{}), t.Context()
			must(t, o.admin.Create(ctx, o.secret("old")))
			must(t, o.admin.Create(ctx, o.deployment("web:1")))
			kit, err := wiring.NewWithoutManager(o.admin, o.config)
			must(t, err)

			changed, set := o.secret("old"), kit.For(o.shop)
			tt.change(changed)
			first := set
			if tt.earlier != nil {
				first = kit.For(o.shop, tt.earlier)
			}
			_, err = first.Object(ctx, changed, ensure.Adopt())
			must(t, err)

			desired := o.deployment("web:1")
			must(t, kit.Stamp(ctx, set, desired, checksum.ExcludeSecret("db", "reloaded")))
			result, err := set.Deployment(ctx, desired, ensure.Adopt())
			must(t, err)
			equal(t, "restarts", tt.rolls, result.Restarts)
		})
	}
}

func TestAStampCostsTheSameInAnySet(t *testing.T) {
	allocated := func(children int) uint64 {
		o := &operator{Env: &cluster.Env{Namespace: "shop"}}
		shop := &fixture.Shop{ObjectMeta: o.named("web")}
		config := wiring.Config{Name: "test", For: &fixture.Shop{}, Children: kinds{&appsv1.Deployment{}, &corev1.Secret{}}}
		kit, err := wiring.NewWithoutManager(ensuretest.NewClient(t, fixture.Scheme, shop, o.secret("1")), config)
		must(t, err)
		set := kit.For(shop)
		for i := range children {
			_, err := set.Object(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("s", i)}})
			must(t, err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range 20 {
			must(t, kit.Stamp(t.Context(), set, o.deployment("web:1")))
		}
		runtime.ReadMemStats(&after)
		return (after.TotalAlloc - before.TotalAlloc) / 20
	}
	few, many := allocated(5), allocated(500)
	t.Logf("%d bytes among 5 children, and %d among 500", few, many)
	equal(t, "it has doubled", false, many > 2*few)
}
