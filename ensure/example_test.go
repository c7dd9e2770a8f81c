package ensure_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache/informertest"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/readiness"
)

func Example() {
	ctx := context.Background()
	ensurer := ensure.New(fake.NewClientBuilder().Build(), "shop-operator")                 // once, with the manager's client
	app := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "app"}} // stands in for your custom resource

	labels := map[string]string{"app": "web"}
	for _, image := range []string{"web:1", "web:1", "web:2"} {
		children := ensurer.For(app) // once per reconcile
		result, err := children.Deployment(ctx, &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"},
			Spec: appsv1.DeploymentSpec{
				Selector: &metav1.LabelSelector{MatchLabels: labels},
				Template: corev1.PodTemplateSpec{
					ObjectMeta: metav1.ObjectMeta{Labels: labels},
					Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}},
				},
			},
		})
		status, _, err := children.Finish(ctx, err)
		fmt.Println(result.Action, result.Changes, status.State, err)
	}
	// Output:
	// Created [] Progressing <nil>
	// Unchanged [] Progressing <nil>
	// Updated [spec.template.spec.containers[name=app].image] Progressing <nil>
}

func ExampleNew() {
	ensurer := ensure.New(fake.NewClientBuilder().Build(), "shop-operator",
		ensure.WithHook(func(_ context.Context, change ensure.Change) { fmt.Println(change) }))

	_, _ = ensurer.For(nil).Service(context.Background(), &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}})
	// Output: Created Service shop/web
}

func ExampleSet_Object() {
	meta := metav1.ObjectMeta{Namespace: "shop", Name: "settings"}
	c := fake.NewClientBuilder().WithObjects(&corev1.ConfigMap{ObjectMeta: meta}).Build() // someone else made this one
	set := ensure.New(c, "shop-operator").For(nil)
	desired := &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"color": "red"}}

	_, err := set.Object(context.Background(), desired)
	var notOwned *ensure.NotOwnedError
	fmt.Println(errors.As(err, &notOwned), err)

	result, err := set.Object(context.Background(), desired, ensure.Adopt())
	fmt.Println(result.Action, err)
	// Output:
	// true ConfigMap shop/settings: exists and was not made by this set; use ensure.Adopt to take it, or choose another name
	// Updated <nil>
}

func ExampleSet_Absent() {
	ctx := context.Background()
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	debug := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "debug"}}
	_, _ = set.Service(ctx, debug)

	for range 2 {
		result, err := set.Absent(ctx, debug)
		fmt.Println(result.Action, result.Status.State, err)
	}
	// Output:
	// Deleted Ready <nil>
	// Unchanged Ready <nil>
}

func ExampleSet_Finish() {
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	wait := readiness.Waiting("NoDatabase", "the database is starting").Err()

	status, result, err := set.Finish(context.Background(), wait)
	fmt.Println(status.Reason, result.RequeueAfter, err)
	// Output: NoDatabase 5s <nil>
}

func ExamplePrune() {
	ctx := context.Background()
	ensurer := ensure.New(fake.NewClientBuilder().Build(), "shop-operator",
		ensure.WithHook(func(_ context.Context, change ensure.Change) { fmt.Println(change) }))
	member := func(name string) *corev1.Service {
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
	}
	for _, name := range []string{"active", "draining", "removed"} {
		_, _ = ensurer.For(nil, ensure.Named("members")).Service(ctx, member(name))
	}

	set := ensurer.For(nil, ensure.Named("members"), ensure.Prune(&corev1.ServiceList{}))
	_, err := set.Service(ctx, member("active"))
	set.Keep(member("draining"))
	_, _, _ = set.Finish(ctx, err)
	// Output:
	// Created Service shop/active
	// Created Service shop/draining
	// Created Service shop/removed
	// Deleted Service shop/removed
}

func ExampleEnsurer_Index() {
	ensurer := ensure.New(fake.NewClientBuilder().Build(), "shop-operator")
	indexer := &informertest.FakeInformers{} // the manager's GetFieldIndexer

	fmt.Println(ensurer.Index(context.Background(), indexer, &appsv1.DeploymentList{}, &corev1.ServiceList{}))
	// Output: <nil>
}

func ExampleIgnore() {
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	for _, generated := range []string{"first", "second"} {
		result, _ := set.Object(context.Background(), &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"},
			Data:       map[string]string{"cluster.id": generated},
		}, ensure.Ignore(`data["cluster.id"]`))
		fmt.Println(result.Action, result.Object.(*corev1.ConfigMap).Data)
	}
	// Output:
	// Created map[cluster.id:first]
	// Unchanged map[cluster.id:first]
}

func ExampleRecreate() {
	ctx := context.Background()
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}, Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
	_, _ = set.Service(ctx, service)

	service.Spec.ClusterIP = ""
	_, err := set.Service(ctx, service)
	fmt.Println(err)
	result, _ := set.Service(ctx, service, ensure.Recreate())
	fmt.Println(result.Action)
	// Output:
	// Service shop/db: spec.clusterIP is immutable; use ensure.Recreate to replace the object
	// Recreated
}

func ExampleImmutableFields() {
	ctx := context.Background()
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"}, Data: map[string]string{"region": "east"}}
	_, _ = set.Object(ctx, settings)

	settings.Data["region"] = "west"
	_, err := set.Object(ctx, settings, ensure.ImmutableFields("data.region"))
	fmt.Println(err)
	// Output: ConfigMap shop/settings: data.region is immutable; use ensure.Recreate to replace the object
}

func ExampleDryRun() {
	ctx := context.Background()
	ensurer := ensure.New(fake.NewClientBuilder().Build(), "shop-operator")
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"}, Data: map[string]string{"color": "red"}}
	_, _ = ensurer.For(nil).Object(ctx, settings)

	settings.Data["color"] = "blue"
	result, _ := ensurer.For(nil, ensure.DryRun()).Object(ctx, settings)
	fmt.Println(result.Action, result.Changes)
	// Output: Updated [data.color]
}

func ExampleReadyWhen() {
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	certificate := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "tls"}} // another controller fills it in

	result, _ := set.Object(context.Background(), certificate, ensure.CreateOnly(), ensure.ReadyWhen(readiness.FieldSet("data", "tls.crt")))
	fmt.Println(result.Action, result.Status.State)
	// Output: Created Progressing
}

func ExampleTyped() {
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"}, Data: map[string]string{"color": "red"}}

	result, _ := ensure.Typed(context.Background(), set, settings)
	fmt.Println(result.Action, result.Object.Data["color"])
	// Output: Created red
}

func ExampleGenerate() {
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	login := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}

	first, _ := ensure.Typed(context.Background(), set, login, ensure.Generate("password", ensure.Random(24)))
	second, _ := ensure.Typed(context.Background(), set, login, ensure.Generate("password", ensure.Random(24)))
	fmt.Println(first.Action, len(first.Object.Data["password"]))
	fmt.Println(second.Action, bytes.Equal(first.Object.Data["password"], second.Object.Data["password"]))
	// Output:
	// Created 24
	// Unchanged true
}

func ExampleDerive() {
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	url := ensure.Derive("url", func(data map[string][]byte, _ []byte) ([]byte, error) {
		return fmt.Appendf(nil, "postgres://%s@db", data["user"]), nil
	})
	for _, user := range []string{"shop", "admin"} {
		login := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}, StringData: map[string]string{"user": user}}
		result, _ := ensure.Typed(context.Background(), set, login, url)
		fmt.Println(result.Action, string(result.Object.Data["url"]))
	}
	// Output:
	// Created postgres://shop@db
	// Updated postgres://admin@db
}

func ExampleOnce() {
	ctx, c := context.Background(), fake.NewClientBuilder().Build()
	set := ensure.New(c, "shop-operator").For(nil)
	migration := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "migrate"}}
	var migrated string // a field of your resource's status

	result, _ := ensure.Typed(ctx, set, migration, ensure.Once("v2", &migrated))
	fmt.Printf("%s %s %q\n", result.Action, result.Status.State, migrated)

	result.Object.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobComplete, Status: corev1.ConditionTrue}}
	_ = c.Status().Update(ctx, result.Object) // as the Job controller would
	result, _ = ensure.Typed(ctx, set, migration, ensure.Once("v2", &migrated))
	fmt.Printf("%s %s %q\n", result.Action, result.Status.State, migrated)
	// Output:
	// Created Progressing ""
	// Unchanged Ready "v2"
}

func ExampleGrowClaims() {
	withSize := func(size string) *appsv1.StatefulSet {
		data := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}}
		data.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}
		return &appsv1.StatefulSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"},
			Spec:       appsv1.StatefulSetSpec{VolumeClaimTemplates: []corev1.PersistentVolumeClaim{data}},
		}
	}
	claim := &withSize("1Gi").Spec.VolumeClaimTemplates[0] // as the cluster makes it for the first pod
	claim.Namespace, claim.Name = "shop", "data-db-0"
	claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: claim.Spec.Resources.Requests}
	ensurer := ensure.New(fake.NewClientBuilder().WithObjects(claim).Build(), "shop-operator",
		ensure.WithHook(func(_ context.Context, change ensure.Change) { fmt.Println(change) }))

	for _, size := range []string{"1Gi", "2Gi"} {
		_, _ = ensurer.For(nil).StatefulSet(context.Background(), withSize(size), ensure.GrowClaims())
	}
	// Output:
	// Created StatefulSet shop/db
	// Updated PersistentVolumeClaim shop/data-db-0: spec.resources.requests.storage
	// Recreated StatefulSet shop/db: spec.volumeClaimTemplates
}

func ExampleReplaceStuckPods() {
	ctx, c := context.Background(), fake.NewClientBuilder().Build()
	ensurer := ensure.New(c, "shop-operator", ensure.WithHook(func(_ context.Context, change ensure.Change) { fmt.Println(change) }))
	db := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}
	result, _ := ensurer.For(nil).StatefulSet(ctx, db, ensure.ReplaceStuckPods())

	// The controller has seen the corrected template, and waits for the pod of a bad one.
	live := result.Object
	_ = c.Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "db-0", Labels: map[string]string{appsv1.StatefulSetRevisionLabel: "bad"},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(live, live.GroupVersionKind())},
	}})
	live.Status = appsv1.StatefulSetStatus{Replicas: 1, CurrentRevision: "good", UpdateRevision: "corrected"}
	_ = c.Status().Update(ctx, live)

	_, _ = ensurer.For(nil).StatefulSet(ctx, db, ensure.ReplaceStuckPods())
	// Output:
	// Created StatefulSet shop/db
	// Deleted Pod shop/db-0
}
