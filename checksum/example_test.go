package checksum_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/checksum"
)

func Example() {
	ctx := context.Background()
	settings := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"},
		Data:       map[string]string{"mode": "slow"},
	}
	c := fake.NewClientBuilder().WithObjects(settings).Build()
	template := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{
		Name: "app",
		EnvFrom: []corev1.EnvFromSource{{
			ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "settings"}},
		}},
	}}}}

	if err := checksum.Stamp(ctx, c, "shop", &template); err != nil {
		log.Fatal(err)
	}
	fmt.Println(template.Annotations[checksum.Annotation][:12])

	// What this reconcile has written wins over a reader that may not have it yet.
	settings.Data["mode"] = "fast"
	if err := checksum.Stamp(ctx, c, "shop", &template, checksum.Using(settings)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(template.Annotations[checksum.Annotation][:12])
	// Output:
	// 3b5121cb3006
	// fdac42b039c9
}

func ExampleStamp() {
	c := fake.NewClientBuilder().Build()
	var template corev1.PodTemplateSpec

	err := checksum.Stamp(context.Background(), c, "shop", &template,
		checksum.IncludeSecret("ca", "ca.crt"),
		checksum.SelectConfigMaps(labels.SelectorFromSet(labels.Set{"example.com/app": "web"})),
		checksum.ExcludeConfigMap("feature-flags"), // the pods reload it
	)

	var missing *checksum.MissingError
	if errors.As(err, &missing) {
		fmt.Println(missing)
	}
	// Output:
	// Secret shop/ca not found (needs key "ca.crt"); create what is missing, or drop the reference
}

func ExampleStampWorkload() {
	running := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	db := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}
	c := fake.NewClientBuilder().WithObjects(running).Build()
	ctx := context.Background()

	for _, password := range []string{"first", "first", "second"} {
		db.StringData = map[string]string{"password": password}
		desired := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
		if err := checksum.StampWorkload(ctx, c, desired, checksum.IncludeSecret("db"), checksum.Using(db)); err != nil {
			log.Fatal(err)
		}
		if err := c.Update(ctx, desired); err != nil {
			log.Fatal(err)
		}
		_, stamped := desired.Spec.Template.Annotations[checksum.Annotation]
		fmt.Println("template changed:", stamped)
	}
	// Output:
	// template changed: false
	// template changed: false
	// template changed: true
}

func ExampleOptionalSecret() {
	ctx, c := context.Background(), fake.NewClientBuilder().Build()
	template := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{
		Name: "app",
		EnvFrom: []corev1.EnvFromSource{{
			SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "synced"}},
		}},
	}}}}
	stamp := func() string {
		if err := checksum.Stamp(ctx, c, "shop", &template, checksum.OptionalSecret("synced")); err != nil {
			log.Fatal(err)
		}
		return template.Annotations[checksum.Annotation]
	}

	// No pod runs yet, so the Secret does not exist. Stamp does not wait for it.
	first := stamp()

	// A CSI driver creates it when the first pod mounts its volume.
	synced := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "synced"},
		Data:       map[string][]byte{"token": []byte("first")},
	}
	if err := c.Create(ctx, synced); err != nil {
		log.Fatal(err)
	}
	second := stamp()
	fmt.Println("rolls when it appears:", second != first)
	fmt.Println("rolls again:", stamp() != second)
	// Output:
	// rolls when it appears: true
	// rolls again: false
}

func ExampleSecret() {
	s := &corev1.Secret{StringData: map[string]string{"tls.crt": "certificate", "note": "renew in May"}}
	before := checksum.Secret(s, "tls.crt")
	s.StringData["note"] = "renew in June"
	fmt.Println(checksum.Secret(s, "tls.crt") == before)
	// Output: true
}

func ExampleConfigMap() {
	fmt.Println(checksum.ConfigMap(&corev1.ConfigMap{Data: map[string]string{"mode": "fast"}}))
	// Output: 878f17976731e013b785109d81600292dfd036fd338960c2c01b8d2e380e7b9f
}

func ExampleTrack() {
	ctx, c, inputs := context.Background(), fake.NewClientBuilder().Build(), &checksum.Tracker{}
	app := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}

	var template corev1.PodTemplateSpec
	fmt.Println(checksum.Stamp(ctx, c, "shop", &template, checksum.IncludeSecret("db"), checksum.Track(inputs, app)))

	// A controller's watch does this when the Secret arrives.
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	defer queue.ShutDown()
	db := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}
	inputs.Secrets().Create(ctx, event.CreateEvent{Object: db}, queue)

	request, _ := queue.Get()
	fmt.Println("reconcile", request)
	// Output:
	// Secret shop/db not found; create what is missing, or drop the reference
	// reconcile shop/web
}

func ExampleTracker() {
	mgr, err := manager.New(&rest.Config{Host: "127.0.0.1"}, manager.Options{ // never started here
		Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	})
	if err != nil {
		log.Fatal(err)
	}
	c, inputs := mgr.GetClient(), &checksum.Tracker{}

	// The owner is usually a custom resource. Here it is the Deployment itself.
	reconciler := reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		var web appsv1.Deployment
		err := c.Get(ctx, req.NamespacedName, &web)
		if apierrors.IsNotFound(err) {
			inputs.Forget(req.NamespacedName)
			return reconcile.Result{}, nil
		}
		if err != nil {
			return reconcile.Result{}, err
		}
		if err := checksum.StampWorkload(ctx, c, &web, checksum.Track(inputs, &web)); err != nil {
			return reconcile.Result{}, err
		}
		return reconcile.Result{}, c.Update(ctx, &web)
	})

	err = builder.ControllerManagedBy(mgr).
		For(&appsv1.Deployment{}).
		Watches(&corev1.Secret{}, inputs.Secrets()).
		Watches(&corev1.ConfigMap{}, inputs.ConfigMaps()).
		Complete(reconciler)
	fmt.Println(err)
	// Output: <nil>
}
