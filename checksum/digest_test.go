package checksum_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/workloadkit/workloadkit/checksum"
)

// These values are on users' pod templates. If one no longer matches, fix the code:
// a new value restarts every workload.
func TestGoldenValues(t *testing.T) {
	settings, db := configMap("settings", "mode=fast"), secret("db", "password=hunter2", "user=app")
	odd := labelled(configMap("aa", "a=grüß\n", "a.b=", "_="+strings.Repeat("x", 300)), "in=yes")
	odd.BinaryData = map[string][]byte{"B": {0, 0xff}}
	c := clientWith(settings, db, odd,
		labelled(configMap("z", "mode=fast"), "in=yes"), labelled(configMap("b", "mode=fast"), "in=yes"),
		secret("a", "password=hunter2", "user=app"), secret("z", "mode=fast"))
	both := wholeSecret + "\n" + wholeConfigMap
	withUID := db.DeepCopy()
	withUID.UID = "6f1c0d52-8a3e-4b7f-9c21-5d4e3f2a1b0c"

	tests := []struct {
		name, got, want string
	}{
		{"a ConfigMap", checksum.ConfigMap(settings), "878f17976731e013b785109d81600292dfd036fd338960c2c01b8d2e380e7b9f"},
		{"a Secret", checksum.Secret(db), "80201559751e9a3c186f17dbc3ae634ddd979f458b5ea59b5bf89bb1e69920f0"},
		{"a template", stamp(t, c, both), "95e9e2b0db1485f15a2524384956f59a1fdbb4bb381a81e5590d3dcc4c4985cd"},
		{"a keyed template", stamp(t, c, both, checksum.HMAC([]byte("0123456789abcdef"))), "d97aea20f035677441c84b4fa50c2c274e9418319d55bae7a5173df57c2ead91"},
		{"a template whose Secret has a UID", stamp(t, c, both, checksum.Using(withUID)), "077aabee03cb8940b188dc030a16152fbb6572d2792882a8f2bc33d8f31684d1"},
		{"the same under HMAC", stamp(t, c, both, checksum.Using(withUID), checksum.HMAC([]byte("0123456789abcdef"))), "d97aea20f035677441c84b4fa50c2c274e9418319d55bae7a5173df57c2ead91"},
		{"a nil Secret", checksum.Secret(nil), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"},
		{"a nil ConfigMap", checksum.ConfigMap(nil, "a"), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"},
		{"repeated and absent keys", checksum.Secret(db, "password", "absent", "password"), "366e9766b177b651a865d097d195410002814f081c10633b47c0b0b697c6ef95"},
		{"binary, empty, long and non-ASCII values", checksum.ConfigMap(odd), "ca6141c8d7c04fc2bd0f6a18dbb9f23f44d29f5d923936520ff14322cf108b14"},
		{"only absent inputs", stamp(t, c, `volumes: [{secret: {secretName: absent, optional: true}}]`), "677dd447a5a7066424d9993b70af60d6fe20e95a6780dcd2b1eedad429c3d760"},
		{"one key", stamp(t, c, passwordOnly), "e581d921aa8da500f1ee714601b08e74f979afc7040e975859f7eb3a78f44a2d"},
		{"all but one key", stamp(t, c, wholeSecret, checksum.ExcludeSecret("db", "user")), "e581d921aa8da500f1ee714601b08e74f979afc7040e975859f7eb3a78f44a2d"},
		{"an empty object", stamp(t, clientWith(secret("db")), wholeSecret), "fd90271a0708b23c89de8b1f2553ca0bb561460345c1df95574ff87d42bd3721"},
		{
			"records in order of kind and name",
			stamp(t, c, noReferences, checksum.IncludeSecret("z"), checksum.IncludeSecret("a"), checksum.SelectConfigMaps(selector("in"))),
			"ad0fe443eac19f342fd23b2699549efb0b5226a6b3bdb04fb893cc6ed94c3d7c",
		},
		{"the annotation", checksum.Annotation, "workloadkit/checksum"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if tt.got != tt.want {
				t.Errorf("got %s, want %s", tt.got, tt.want)
			}
		})
	}
}

func TestDigests(t *testing.T) {
	inHand := secret("s", "a=old", "b=2")
	inHand.StringData = map[string]string{"a": "1", "c": "3"}
	of := func(pairs ...string) string { return checksum.Secret(secret("s", pairs...)) }
	long := strings.Repeat("0123456789", 1000)

	tests := []struct {
		name, a, b string
		same       bool
	}{
		{"stringData counts as once stored", checksum.Secret(inHand), of("a=1", "b=2", "c=3"), true},
		{"a key is as in an object with only that key", checksum.Secret(inHand, "c", "a"), of("a=1", "c=3"), true},
		{"binaryData counts like data", checksum.ConfigMap(binaryConfigMap("c", "a", '1')), checksum.ConfigMap(configMap("c", "a=1")), true},
		{"a long text counts like its bytes", checksum.ConfigMap(configMap("c", "a="+long)), of("a=" + long), true},
		{"metadata does not count", checksum.Secret(labelled(secret("other", "a=1"), "x=y")), of("a=1"), true},
		{"a key does not run into its value", of("ab=c"), of("a=bc"), false},
		{"a value does not run into the next key", of("a=1", "b=2"), of("a=1b2"), false},
		{"an empty value is not an absent one", of("a="), of(), false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if (tt.a == tt.b) != tt.same {
				t.Errorf("got %s and %s, want same = %t", tt.a, tt.b, tt.same)
			}
		})
	}
	t.Run("the caller's keys are not sorted in place", func(t *testing.T) {
		keys := []string{"b", "a", "a"}
		checksum.Secret(inHand, keys...)
		if diff := cmp.Diff([]string{"b", "a", "a"}, keys); diff != "" {
			t.Error(diff)
		}
	})
}

func TestValuesAreNotCopied(t *testing.T) {
	const size, runs = 1 << 20, 20
	value := "a=" + strings.Repeat("x", size)
	s, c := secret("db", value), configMap("settings", value)
	template := pod(t, wholeSecret+"\n"+wholeConfigMap)
	inHand := &corev1.Secret{StringData: c.Data}

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range runs {
		checksum.Secret(inHand)
		must(t, checksum.Stamp(t.Context(), nil, shop, template, checksum.Using(s, c)))
	}
	runtime.ReadMemStats(&after)
	if got := (after.TotalAlloc - before.TotalAlloc) / runs; got > size/2 {
		t.Errorf("allocated %d bytes per run, with values of %d bytes", got, size)
	}
}
