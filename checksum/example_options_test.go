package checksum_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
)

// webInputs returns the Secret db and the ConfigMap settings, both labelled app=web, and a client that holds them.
func webInputs() (client.WithWatch, *corev1.Secret, *corev1.ConfigMap) {
	db := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db", Labels: map[string]string{"app": "web"}},
		Data:       map[string][]byte{"user": []byte("app"), "password": []byte("hunter2")},
	}
	settings := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings", Labels: map[string]string{"app": "web"}},
		Data:       map[string]string{"mode": "fast"},
	}
	return fake.NewClientBuilder().WithObjects(db, settings).Build(), db, settings
}

// checksumWith returns the checksum of a pod template that has only the inputs that opts add.
func checksumWith(r client.Reader, opts ...checksum.Option) string {
	var template corev1.PodTemplateSpec
	if err := checksum.Stamp(context.Background(), r, "shop", &template, opts...); err != nil {
		log.Fatal(err)
	}
	return template.Annotations[checksum.Annotation]
}

// rollsOnUpdate stores changed, and reports whether the checksum has changed with it.
func rollsOnUpdate(c client.Client, changed client.Object, opts ...checksum.Option) bool {
	before := checksumWith(c, opts...)
	if err := c.Update(context.Background(), changed); err != nil {
		log.Fatal(err)
	}
	return checksumWith(c, opts...) != before
}

func ExampleIncludeSecret() {
	c, db, _ := webInputs()
	password := checksum.IncludeSecret("db", "password") // the pods read it through the API

	db.Data["user"] = []byte("admin")
	fmt.Println("a new user rolls the pods:", rollsOnUpdate(c, db, password))
	db.Data["password"] = []byte("rotated")
	fmt.Println("a new password rolls them:", rollsOnUpdate(c, db, password))
	// Output:
	// a new user rolls the pods: false
	// a new password rolls them: true
}

func ExampleIncludeConfigMap() {
	c, _, settings := webInputs()
	settings.Data["theme"] = "dark"
	fmt.Println("a new key rolls the pods:", rollsOnUpdate(c, settings, checksum.IncludeConfigMap("settings")))
	// Output: a new key rolls the pods: true
}

func ExampleOnlyIncluded() {
	c, _, _ := webInputs()
	template := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Volumes: []corev1.Volume{{
		Name: "db", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "db"}},
	}}}}
	settings := checksum.IncludeConfigMap("settings")

	if err := checksum.Stamp(context.Background(), c, "shop", &template, checksum.OnlyIncluded(), settings); err != nil {
		log.Fatal(err)
	}
	fmt.Println("the volume counts:", template.Annotations[checksum.Annotation] != checksumWith(c, settings))
	// Output: the volume counts: false
}

func ExampleSelectSecrets() {
	c, db, _ := webInputs()
	ofWeb := checksum.SelectSecrets(labels.SelectorFromSet(labels.Set{"app": "web"}))

	db.Data["password"] = []byte("rotated")
	fmt.Println("a change of one that matches rolls the pods:", rollsOnUpdate(c, db, ofWeb))
	// Output: a change of one that matches rolls the pods: true
}

func ExampleSelectConfigMaps() {
	c, _, settings := webInputs()
	ofWeb := checksum.SelectConfigMaps(labels.SelectorFromSet(labels.Set{"app": "web"}))

	settings.Labels["app"] = "worker"
	fmt.Println("one that stops matching rolls the pods:", rollsOnUpdate(c, settings, ofWeb))
	// Output: one that stops matching rolls the pods: true
}

func ExampleExcludeSecret() {
	c, db, _ := webInputs()
	opts := []checksum.Option{checksum.IncludeSecret("db"), checksum.ExcludeSecret("db", "password")} // the pods reload that key

	db.Data["password"] = []byte("rotated")
	fmt.Println("a new password rolls the pods:", rollsOnUpdate(c, db, opts...))
	db.Data["user"] = []byte("admin")
	fmt.Println("a new user rolls them:", rollsOnUpdate(c, db, opts...))
	// Output:
	// a new password rolls the pods: false
	// a new user rolls them: true
}

func ExampleExcludeConfigMap() {
	c, _, settings := webInputs()
	ofWeb := checksum.SelectConfigMaps(labels.SelectorFromSet(labels.Set{"app": "web"}))

	settings.Data["mode"] = "slow"
	fmt.Println("rolls the pods:", rollsOnUpdate(c, settings, ofWeb, checksum.ExcludeConfigMap("settings")))
	// Output: rolls the pods: false
}

func ExampleOptionalConfigMap() {
	c, _, settings := webInputs()
	theme := []checksum.Option{checksum.IncludeConfigMap("settings", "theme"), checksum.OptionalConfigMap("settings", "theme")}

	settings.Data["theme"] = "dark"
	fmt.Println("rolls the pods when the key appears:", rollsOnUpdate(c, settings, theme...))
	// Output: rolls the pods when the key appears: true
}

func ExampleUsing() {
	cache, _, settings := webInputs()
	input := checksum.IncludeConfigMap("settings")

	settings.Data["mode"] = "slow" // this reconcile has written it, and the cache is behind
	stamped := checksumWith(cache, input, checksum.Using(settings))

	_ = cache.Update(context.Background(), settings) // the cache catches up
	fmt.Println("the next reconcile rolls the pods again:", checksumWith(cache, input) != stamped)
	// Output: the next reconcile rolls the pods again: false
}

func ExampleHMAC() {
	c, _, _ := webInputs()
	key := []byte("0123456789abcdef") // yours is random, and comes from a Secret of the operator's

	fmt.Println(checksumWith(c, checksum.IncludeSecret("db"), checksum.IncludeConfigMap("settings"), checksum.HMAC(key)))
	// Output: d97aea20f035677441c84b4fa50c2c274e9418319d55bae7a5173df57c2ead91
}

func ExampleByVersion() {
	cache := ensuretest.NewClient(exampleT{}, nil) // a manager's GetCache
	db := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}
	_ = cache.Create(context.Background(), db)
	requests := 0
	apiReader := interceptor.NewClient(cache, interceptor.Funcs{ // its GetAPIReader
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			requests++
			return c.List(ctx, list, opts...)
		},
	})
	inputs := &checksum.Tracker{}
	app := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	reconcile := func() {
		checksumWith(apiReader, checksum.IncludeSecret("db"), checksum.Track(inputs, app), checksum.ByVersion(cache))
		fmt.Println("requests so far:", requests)
	}

	reconcile()
	reconcile()
	db.StringData = map[string]string{"password": "rotated"}
	_ = cache.Update(context.Background(), db)
	reconcile()
	// Output:
	// requests so far: 1
	// requests so far: 1
	// requests so far: 2
}

// exampleT stands in for the *testing.T that package ensuretest wants, and an example does not have.
type exampleT struct{ testing.TB }

func (exampleT) Helper() {}
