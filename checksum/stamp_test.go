package checksum_test

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/workloadkit/workloadkit/checksum"
)

func TestEveryReferenceCounts(t *testing.T) {
	const spec = `
initContainers:
- env: [{valueFrom: {secretKeyRef: {name: init-env, key: k}}}]
  envFrom: [{configMapRef: {name: init-from}}]
containers:
- env: [{valueFrom: {secretKeyRef: {name: env-1, key: k}}}, {valueFrom: {secretKeyRef: {name: env-2, key: k}}}]
- env: [{valueFrom: {configMapKeyRef: {name: env-1, key: k}}}]
  envFrom: [{secretRef: {name: from}}, {configMapRef: {name: from}}]
volumes:
- secret: {secretName: volume}
- configMap: {name: volume}
- projected: {sources: [{secret: {name: projected}}, {configMap: {name: projected}}]}
- csi: {nodePublishSecretRef: {name: driver}}`
	inputs := func(pair string) (objs objects) {
		for _, name := range []string{"init-env", "env-1", "env-2", "from", "volume", "projected", "driver"} {
			objs = append(objs, secret(name, pair))
		}
		for _, name := range []string{"init-from", "env-1", "from", "volume", "projected"} {
			objs = append(objs, configMap(name, pair))
		}
		return objs
	}
	seen := map[string]bool{stamp(t, clientWith(inputs("k=1")...), spec): true}
	for i, changed := range inputs("k=2") {
		objs := inputs("k=1")
		objs[i] = changed
		sum := stamp(t, clientWith(objs...), spec)
		if seen[sum] {
			t.Errorf("changing %T %s gave a checksum seen before", changed, changed.GetName())
		}
		seen[sum] = true
	}
}

func TestWhatChangesTheChecksum(t *testing.T) {
	const (
		items          = `volumes: [{secret: {secretName: db, items: [{key: password}]}}]`
		optionalObject = `volumes: [{secret: {secretName: db, optional: true}}]`
		optionalKey    = `containers: [{env: [{valueFrom: {secretKeyRef: {name: db, key: password, optional: true}}}]}]`
		pull           = wholeConfigMap + "\nimagePullSecrets: [{name: db}]"
	)
	var (
		db          = objects{secret("db", "password=1", "user=1")}
		newPassword = objects{secret("db", "password=2", "user=1")}
		newUser     = objects{secret("db", "password=1", "user=2")}
		recreated   = labelled(secret("db", "password=1", "user=1"), "a=b")
		byLabel     = options{checksum.SelectConfigMaps(selector("app=web"))}
		web         = func(name string, pairs ...string) client.Object {
			return labelled(configMap(name, pairs...), "app=web")
		}
		settings = configMap("settings", "a=1")
		narrower = options{checksum.ExcludeSecret("db"), checksum.IncludeSecret("db", "password")}
		onlyUser = options{checksum.OnlyIncluded(), checksum.IncludeSecret("db", "user")}
	)
	recreated.Type, recreated.Annotations = "other", map[string]string{"a": "b"}

	tests := []struct {
		name, spec    string
		opts          options
		before, after objects
		changes       bool
	}{
		{"the key in use", passwordOnly, nil, db, newPassword, true},
		{"another key", passwordOnly, nil, db, newUser, false},
		{"an item of a volume", items, nil, db, newPassword, true},
		{"a key outside the items", items, nil, db, newUser, false},
		{"another key, when a second reference takes all", items + "\n" + wholeSecret, nil, db, newUser, true},
		{"the key of a second reference", items, options{checksum.IncludeSecret("db", "user")}, db, newUser, true},
		{"labels, annotations and type", wholeSecret, nil, db, objects{recreated}, false},
		{"binaryData", wholeConfigMap, nil, objects{binaryConfigMap("settings", "a", 1)}, objects{binaryConfigMap("settings", "a", 2)}, true},
		{"a key gives a letter to its value", wholeSecret, nil, objects{secret("db", "ab=c")}, objects{secret("db", "a=bc")}, true},
		{"an empty value appears", wholeSecret, nil, objects{secret("db")}, objects{secret("db", "a=")}, true},
		{"an optional object appears", optionalObject, nil, nil, db, true},
		{"an optional object appears empty", optionalObject, nil, nil, objects{secret("db")}, true},
		{"an optional key appears", optionalKey, nil, objects{secret("db")}, objects{secret("db", "password=")}, true},
		{"an object appears without the optional key", optionalKey, nil, nil, objects{secret("db", "user=1")}, false},
		{"a pull secret rotates", pull, nil, append(db, settings), append(newPassword, settings), false},
		{"a pull secret is deleted", pull, nil, append(db, settings), objects{settings}, false},
		{"an included pull secret rotates", pull, options{checksum.IncludeSecret("db")}, append(db, settings), append(newPassword, settings), true},
		{"a namesake of the other kind", wholeSecret, nil, db, append(db, configMap("db", "a=1")), false},
		{"a namesake in another namespace", optionalObject, nil, nil, objects{inNamespace(secret("db", "a=1"), "other")}, false},
		{"an included ConfigMap", noReferences, options{checksum.IncludeConfigMap("settings")}, objects{settings}, objects{configMap("settings")}, true},
		{"a key that is not included", noReferences, options{checksum.IncludeSecret("db", "password")}, db, newUser, false},
		{"a selected object", noReferences, byLabel, objects{web("a", "k=1")}, objects{web("a", "k=2")}, true},
		{"a selected Secret", noReferences, options{checksum.SelectSecrets(labels.Everything())}, db, newUser, true},
		{"an object starts to match", noReferences, byLabel, objects{configMap("a", "k=1")}, objects{web("a", "k=1")}, true},
		{"an object that does not match", noReferences, byLabel, nil, objects{settings, labelled(secret("db"), "app=web")}, false},
		{"a match in another namespace", noReferences, byLabel, nil, objects{inNamespace(web("a"), "other")}, false},
		{"two objects swap their content", noReferences, byLabel, objects{web("a", "k=1"), web("b", "k=2")}, objects{web("a", "k=2"), web("b", "k=1")}, true},
		{"anything, under a selector of nothing", wholeSecret, options{checksum.SelectConfigMaps(labels.Nothing())}, db, append(db, settings), false},
		{"an excluded object is deleted", wholeSecret + "\n" + wholeConfigMap, options{checksum.ExcludeConfigMap("settings")}, append(db, settings), db, false},
		{"an excluded key", wholeSecret, options{checksum.ExcludeSecret("db", "user")}, db, newUser, false},
		{"a key beside an excluded one", wholeSecret, options{checksum.ExcludeSecret("db", "user")}, db, newPassword, true},
		{"an excluded object that is selected", noReferences, append(byLabel, checksum.ExcludeConfigMap("a")), nil, objects{web("a", "k=1")}, false},
		{"an included key of an excluded object", wholeSecret, narrower, db, newPassword, true},
		{"another key of that object", wholeSecret, narrower, db, newUser, false},
		{"a key that is both included and excluded", wholeConfigMap, append(narrower, checksum.ExcludeSecret("db", "password")), db, newPassword, false},
		{"a reference under OnlyIncluded", wholeSecret + "\n" + wholeConfigMap, onlyUser, db, append(newPassword, settings), false},
		{"an included key under OnlyIncluded", wholeSecret, onlyUser, db, newUser, true},
		{"a value under HMAC", wholeSecret, options{checksum.HMAC([]byte("0123456789abcdef"))}, db, newUser, true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			before, after := stamp(t, clientWith(tt.before...), tt.spec, tt.opts...), stamp(t, clientWith(tt.after...), tt.spec, tt.opts...)
			if before == "" || after == "" || (before != after) != tt.changes {
				t.Errorf("got %q, then %q; want a change = %t", before, after, tt.changes)
			}
		})
	}
}

func TestUsing(t *testing.T) {
	old, fresh := secret("db", "password=old"), secret("db", "password=new")
	text := secret("db", "password=old")
	text.StringData = map[string]string{"password": "new"}
	literal := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "db"},
		"stringData": map[string]string{"password": "new"},
	}}
	selected, unselected := labelled(configMap("a", "k=1"), "app=web"), configMap("a", "k=1")
	binary := labelled(binaryConfigMap("a", "k", 0xff), "app=web")

	tests := []struct {
		name                 string
		stored, inHand, like objects
	}{
		{"wins over a stale reader", objects{old}, objects{fresh}, objects{fresh}},
		{"stands in for an object that the reader lacks", nil, objects{fresh}, objects{fresh}},
		{"takes stringData as once stored", objects{old}, objects{text}, objects{fresh}},
		{"takes unstructured objects", objects{old}, objects{toUnstructured(t, fresh), toUnstructured(t, binary)}, objects{fresh, binary}},
		{"takes an unstructured literal with no namespace", objects{old}, objects{literal}, objects{fresh}},
		{"prefers the later of two", nil, objects{old, fresh}, objects{fresh}},
		{"ignores another namespace", objects{old}, objects{inNamespace(fresh.DeepCopy(), "other")}, objects{old}},
		{"adds no input", objects{old}, objects{secret("unused", "a=1")}, objects{old}},
		{"matches a selector before the reader does", objects{old, unselected}, objects{selected}, objects{old, selected}},
		{"leaves a selector before the reader does", objects{old, selected}, objects{unselected}, objects{old}},
		{"wins over a listed object", objects{old, selected}, objects{binary}, objects{old, binary}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			byLabel := checksum.SelectConfigMaps(selector("app=web"))
			got := stamp(t, clientWith(tt.stored...), wholeSecret, byLabel, checksum.Using(tt.inHand...))
			if want := stamp(t, clientWith(tt.like...), wholeSecret, byLabel); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestEachObjectIsReadOnce(t *testing.T) {
	var reads []string
	inHand := secret("in-hand")
	inHand.UID = "stored"
	c := interceptor.NewClient(clientWith(secret("db", "password=1"), labelled(configMap("settings"), "app=web")), interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
			reads = append(reads, key.Name)
			return c.Get(ctx, key, obj, opts...)
		},
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			reads = append(reads, "list")
			return c.List(ctx, list, opts...)
		},
	})
	stamp(t, c, passwordOnly+`
imagePullSecrets: [{name: pull}]
volumes:
- secret: {secretName: db}
- secret: {secretName: absent, optional: true}
- secret: {secretName: absent, optional: true}
- secret: {secretName: in-hand}
- secret: {secretName: excluded}
- configMap: {name: settings}`,
		checksum.IncludeSecret("db"), checksum.SelectConfigMaps(selector("app=web")),
		checksum.Using(inHand), checksum.ExcludeSecret("excluded"))
	if diff := cmp.Diff([]string{"list", "absent", "db"}, reads); diff != "" {
		t.Errorf("reads (-want +got):\n%s", diff)
	}
}

func TestStampTouchesOnlyItsAnnotation(t *testing.T) {
	type annotations = map[string]string
	c := clientWith(secret("db"))
	sum := stamp(t, c, wholeSecret)
	tests := []struct {
		name, spec   string
		opts         options
		before, want annotations
	}{
		{"no references, no annotation", noReferences, nil, nil, nil},
		{"only pull secrets, no annotation", `imagePullSecrets: [{name: db}]`, nil, nil, nil},
		{"all excluded, no annotation", wholeSecret, options{checksum.ExcludeSecret("db")}, nil, nil},
		{"the last reference takes the annotation along", noReferences, nil, annotations{checksum.Annotation: "old", "a": "b"}, annotations{"a": "b"}},
		{"an old checksum is replaced", wholeSecret, options{nil}, annotations{checksum.Annotation: "old", "a": "b"}, annotations{checksum.Annotation: sum, "a": "b"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, want := pod(t, tt.spec), pod(t, tt.spec)
			got.Annotations, want.Annotations = tt.before, tt.want
			shared := got.DeepCopy().Annotations
			must(t, checksum.Stamp(t.Context(), c, shop, got, tt.opts...))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(shared, tt.before); diff != "" {
				t.Errorf("the caller's map was written to:\n%s", diff)
			}
		})
	}
}

func TestHMACPreventsGuessing(t *testing.T) {
	keyed := func(namespace string, opts ...checksum.Option) string {
		template := &corev1.PodTemplateSpec{}
		opts = append(opts, checksum.IncludeSecret("db"), checksum.Using(inNamespace(secret("db", "password=hunter2"), namespace)))
		must(t, checksum.Stamp(t.Context(), nil, namespace, template, opts...))
		return template.Annotations[checksum.Annotation]
	}
	key := checksum.HMAC([]byte("the operator's own key"))
	published := keyed(shop, key)
	for name, rightGuess := range map[string]string{
		"without a key":                     keyed(shop),
		"with another key":                  keyed(shop, checksum.HMAC([]byte("somebody else's key"))),
		"through the operator, from afield": keyed("other", key),
	} {
		if rightGuess == published {
			t.Errorf("the right password can be confirmed %s", name)
		}
	}
}
