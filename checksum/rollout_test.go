package checksum_test

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

const webPod = `
imagePullSecrets: [{name: pull}]
containers:
- name: app
  image: web:1
  env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]
  envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: extra, optional: true}}]`

// A stamper adds checksums to a desired Deployment, or not.
type stamper func(context.Context, client.Reader, client.Object, ...checksum.Option) error

func stampTemplate(ctx context.Context, r client.Reader, obj client.Object, opts ...checksum.Option) error {
	return checksum.Stamp(ctx, r, obj.GetNamespace(), &obj.(*appsv1.Deployment).Spec.Template, opts...)
}

func noChecksum(context.Context, client.Reader, client.Object, ...checksum.Option) error { return nil }

// A writer writes a ConfigMap, and then a Deployment that it has stamped with that in hand.
type writer func(ctx context.Context, c client.Client, config *corev1.ConfigMap, web *appsv1.Deployment, stamp func(web, inHand client.Object) error) error

var writers = map[string]writer{
	"ensure": func(ctx context.Context, c client.Client, config *corev1.ConfigMap, web *appsv1.Deployment, stamp func(web, inHand client.Object) error) error {
		children := ensure.New(c, "web-operator").For(nil, ensure.Named("web"))
		written, err := children.Object(ctx, config, ensure.Adopt())
		if err != nil {
			return err
		}
		if err := stamp(web, written.Object); err != nil {
			return err
		}
		_, err = children.Deployment(ctx, web, ensure.Adopt())
		return err
	},
	"CreateOrUpdate": func(ctx context.Context, c client.Client, config *corev1.ConfigMap, web *appsv1.Deployment, stamp func(web, inHand client.Object) error) error {
		liveConfig, liveWeb := config.DeepCopy(), web.DeepCopy()
		_, err := controllerutil.CreateOrUpdate(ctx, c, liveConfig, func() error {
			liveConfig.Data = config.Data
			return nil
		})
		if err != nil {
			return err
		}
		_, err = controllerutil.CreateOrUpdate(ctx, c, liveWeb, func() error {
			liveWeb.Spec = web.Spec
			return stamp(liveWeb, liveConfig)
		})
		return err
	},
}

// staleReader shows one object as it used to be.
type staleReader struct {
	client.Reader
	old client.Object
}

func (r staleReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if key == client.ObjectKeyFromObject(r.old) {
		return clientWith(r.old).Get(ctx, key, obj, opts...)
	}
	return r.Reader.Get(ctx, key, obj, opts...)
}

// An operator is reconciled by hand against the real control plane.
type operator struct {
	*cluster.Env
	t     *testing.T
	write writer
	stamp stamper
	mode  string // the content of its ConfigMap
}

func newOperator(t *testing.T, write writer, stamp stamper) *operator {
	o := &operator{Env: cluster.New(t), t: t, write: write, stamp: stamp, mode: "slow"}
	o.put(secret("db", "password=1", "user=1"))
	o.put(secret("pull", "token=1"))
	return o
}

// put creates or replaces obj.
func (o *operator) put(obj client.Object) {
	o.t.Helper()
	obj.SetNamespace(o.Namespace)
	if o.Client.Update(o.t.Context(), obj) != nil {
		must(o.t, o.Client.Create(o.t.Context(), obj))
	}
}

func (o *operator) config() *corev1.ConfigMap {
	return inNamespace(configMap("settings", "mode="+o.mode), o.Namespace)
}

func (o *operator) reconcile(r client.Reader) {
	o.t.Helper()
	ctx := o.t.Context()
	// CreateOrUpdate can conflict with the Deployment controller.
	cluster.Eventually(o.t, func() error {
		return o.write(ctx, o.Client, o.config(), deployment(o.Namespace, pod(o.t, webPod)), func(web, inHand client.Object) error {
			return o.stamp(ctx, r, web, checksum.Using(inHand), checksum.SelectConfigMaps(selector("for=web")))
		})
	})
	o.observed()
}

// observed returns the Deployment once its controller has acted on it.
func (o *operator) observed() *appsv1.Deployment {
	o.t.Helper()
	web := &appsv1.Deployment{}
	cluster.Eventually(o.t, func() error {
		if err := o.Client.Get(o.t.Context(), client.ObjectKey{Namespace: o.Namespace, Name: "web"}, web); err != nil {
			return err
		}
		if web.Status.ObservedGeneration != web.Generation {
			return fmt.Errorf("generation %d is not observed yet", web.Generation)
		}
		return nil
	})
	return web
}

// want checks the count of ReplicaSets, and that of rollouts, which also shows a
// return to an earlier ReplicaSet.
func (o *operator) want(after string, replicaSets, rollouts int) {
	o.t.Helper()
	var list appsv1.ReplicaSetList
	must(o.t, o.Client.List(o.t.Context(), &list, client.InNamespace(o.Namespace)))
	latest := 0
	for _, rs := range list.Items {
		revision, err := strconv.Atoi(rs.Annotations["deployment.kubernetes.io/revision"])
		must(o.t, err)
		latest = max(latest, revision)
	}
	if len(list.Items) != replicaSets || latest != rollouts {
		o.t.Fatalf("after %s: %d ReplicaSets and %d rollouts, want %d and %d", after, len(list.Items), latest, replicaSets, rollouts)
	}
}

func TestOneReplicaSetForEachContentChange(t *testing.T) {
	steps := []struct {
		name  string
		do    func(*operator)
		rolls bool
	}{
		{"creation", func(*operator) {}, true},
		{"nothing", func(*operator) {}, false},
		{"a new label", func(o *operator) { o.put(labelled(secret("db", "password=1", "user=1"), "a=b")) }, false},
		{"a change to an unused key", func(o *operator) { o.put(secret("db", "password=1", "user=2")) }, false},
		{"a new pull secret", func(o *operator) { o.put(secret("pull", "token=2")) }, false},
		{"a new password", func(o *operator) { o.put(secret("db", "password=2")) }, true},
		{"a change to the owned ConfigMap", func(o *operator) { o.mode = "fast" }, true},
		{"both in one reconcile", func(o *operator) { o.put(secret("db", "password=3")); o.mode = "faster" }, true},
		{"an optional Secret appearing", func(o *operator) { o.put(secret("extra", "a=1")) }, true},
		{"a ConfigMap that is not selected", func(o *operator) { o.put(binaryConfigMap("logo", "png", 0xff)) }, false},
		{"its starting to match", func(o *operator) { o.put(labelled(binaryConfigMap("logo", "png", 0xff), "for=web")) }, true},
	}
	for writerName, write := range writers {
		for stamperName, stamp := range map[string]stamper{"Stamp": stampTemplate, "StampWorkload": checksum.StampWorkload} {
			t.Run(writerName+"/"+stamperName, func(t *testing.T) {
				t.Parallel()
				o, count := newOperator(t, write, stamp), 0
				for _, step := range steps {
					stale := staleReader{o.Client, o.config()}
					step.do(o)
					if step.rolls {
						count++
					}
					o.reconcile(stale)
					o.want(step.name+", with a stale reader", count, count)
					o.reconcile(o.Client)
					o.want(step.name, count, count)
				}
			})
		}
	}
}

func TestRunningWorkloadsRestartOnlyWhenContentChanges(t *testing.T) {
	for firstName, first := range writers {
		for name, write := range writers {
			t.Run(firstName+", then "+name, func(t *testing.T) {
				t.Parallel()
				o := newOperator(t, first, noChecksum)
				o.reconcile(o.Client)
				withoutBaseline := staleReader{o.Client, o.observed()}

				o.write, o.stamp = write, checksum.StampWorkload
				for _, r := range []client.Reader{o.Client, withoutBaseline, o.Client, o.Client} {
					o.reconcile(r)
					o.want("starting to use checksums", 1, 1)
				}
				withoutStamp := staleReader{o.Client, o.observed()}

				o.put(secret("db", "password=2"))
				for _, r := range []client.Reader{o.Client, withoutStamp, o.Client, o.Client} {
					o.reconcile(r)
					o.want("a new password", 2, 2)
				}
				withStamp := staleReader{o.Client, o.observed()}

				o.put(secret("db", "password=1"))
				for _, r := range []client.Reader{withoutStamp, withStamp, o.Client} {
					o.reconcile(r)
					o.want("the first password again", 2, 3)
				}
			})
		}
	}
}
