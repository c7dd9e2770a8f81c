package checksum_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
)

// A history is an operator that stamps one Deployment by version, on a server with UIDs.
type history struct {
	*versioned
	opts  options
	image string
	stale client.Object // what the reader shows of the Deployment, if not the latest
}

func newHistory(t *testing.T) *history {
	h := &history{versioned: newVersioned(t), image: "web:1"}
	h.put(secret("db", "password=1", "user=a"))
	return h
}

func (h *history) desired() *appsv1.Deployment {
	return deployment(shop, pod(h.t, `containers: [{name: app, image: "`+h.image+`", envFrom: [{secretRef: {name: db}}]}]`))
}

func (h *history) live() *appsv1.Deployment {
	d := &appsv1.Deployment{}
	must(h.t, client.IgnoreNotFound(h.server.Get(h.t.Context(), client.ObjectKey{Namespace: shop, Name: "web"}, d)))
	return d
}

// unkeyed returns the checksum that earlier releases gave to this content.
func (h *history) unkeyed(pairs ...string) string {
	return stamp(h.t, clientWith(secret("db", pairs...)), wholeSecret)
}

func (h *history) recreate(pairs ...string) {
	must(h.t, h.server.Delete(h.t.Context(), secret("db")))
	h.put(secret("db", pairs...))
}

func (h *history) restart() { h.tracker = &checksum.Tracker{} }

// reconcile says what it has done: "reads" of Secrets, and whether it "notes" something or "rolls".
func (h *history) reconcile() string {
	h.t.Helper()
	h.catchUp()
	h.requests = 0
	var reader client.Reader = countedReader{h.versioned}
	if h.stale != nil {
		reader = staleReader{reader, h.stale}
	}
	desired, live := h.desired(), h.live()
	opts := append(options{checksum.Track(h.tracker, owner("app")), checksum.ByVersion(metadataCache{h.versioned})}, h.opts...)
	must(h.t, checksum.StampWorkload(h.t.Context(), reader, desired, opts...))

	did := strings.Repeat("reads ", h.requests)
	switch {
	case live.Name == "":
		must(h.t, h.server.Create(h.t.Context(), desired))
		return did + "creates"
	case !cmp.Equal(live.Spec.Template.Annotations, desired.Spec.Template.Annotations):
		did += "rolls"
	case !cmp.Equal(live.Annotations, desired.Annotations):
		did += "notes"
	default:
		return strings.TrimSpace(did)
	}
	live.Annotations, live.Spec = desired.Annotations, desired.Spec
	must(h.t, h.server.Update(h.t.Context(), live))
	return did
}

// beginnings are the ways in which a workload can come to run with password=1 and user=a.
var beginnings = map[string]func(h *history, d *appsv1.Deployment){
	"created by this release": nil,
	"without a checksum":      func(*history, *appsv1.Deployment) {},
	"with an earlier release's checksum": func(h *history, d *appsv1.Deployment) {
		d.Spec.Template.Annotations = map[string]string{checksum.Annotation: h.unkeyed("password=1", "user=a")}
	},
	"with an earlier release's baseline": func(h *history, d *appsv1.Deployment) {
		d.Annotations = map[string]string{baseline: h.unkeyed("password=1", "user=a")}
	},
}

func begin(t *testing.T, mark func(*history, *appsv1.Deployment)) *history {
	h, want := newHistory(t), "reads creates"
	if mark != nil {
		d := h.desired()
		mark(h, d)
		must(t, h.server.Create(t.Context(), d))
		want = "reads notes"
	}
	if got := h.reconcile(); got != want {
		t.Fatalf("the first reconcile %s, want %q", got, want)
	}
	return h
}

func TestWhatAnEventCosts(t *testing.T) {
	label := func(h *history) { h.put(labelled(secret("db", "password=1", "user=a"), "a=b")) }
	same := func(h *history) { h.recreate("password=1", "user=a") }
	then := func(h *history) { h.reconcile() }
	restart := (*history).restart
	type steps = []func(*history)
	tests := []struct {
		name  string
		steps steps
		want  string
	}{
		{"a restart", steps{restart}, ""},
		{"a label", steps{label}, "reads"},
		{"a label and a restart", steps{label, then, restart}, "reads"},
		{"a label, a new image and a restart", steps{label, func(h *history) { h.image = "web:2" }, then, restart}, ""},
		{"a new password", steps{func(h *history) { h.put(secret("db", "password=2", "user=a")) }}, "reads rolls"},
		{"a new password while the operator is down", steps{restart, func(h *history) { h.put(secret("db", "password=2")) }}, "reads rolls"},
		{"the Secret comes back the same", steps{same}, "reads notes"},
		{"so it does twice after a restart", steps{restart, then, same, then, same}, "reads notes"},
		{"a restart after that", steps{same, then, restart}, ""},
		{"the Secret comes back different", steps{func(h *history) { h.recreate("password=2", "user=a") }}, "reads rolls"},
		{"an option that changes what counts", steps{restart, func(h *history) { h.opts = options{checksum.ExcludeSecret("db", "user")} }}, "reads rolls"},
		{"an option that does not", steps{restart, func(h *history) { h.opts = options{checksum.ExcludeSecret("db", "absent")} }}, "reads notes"},
		{"a key for HMAC", steps{restart, func(h *history) { h.opts = options{checksum.HMAC([]byte("0123456789abcdef"))} }}, "reads rolls"},
		{"a hand edit of the checksum", steps{restart, func(h *history) {
			d := h.live()
			d.Spec.Template.Annotations = map[string]string{checksum.Annotation: "edited"}
			must(h.t, h.server.Update(h.t.Context(), d))
		}}, "reads rolls"},
	}
	for beginning, mark := range beginnings {
		for _, tt := range tests {
			t.Run(beginning+"/"+tt.name, func(t *testing.T) {
				h := begin(t, mark)
				for _, step := range tt.steps {
					step(h)
				}
				if diff := cmp.Diff([]string{tt.want, ""}, []string{h.reconcile(), h.reconcile()}); diff != "" {
					t.Errorf("two reconciles (-want +got):\n%s", diff)
				}
			})
		}
	}
}

func TestPodsRollWithEachChangeAndNoOtherWhateverTheCacheShows(t *testing.T) {
	for beginning, mark := range beginnings {
		t.Run(beginning, func(t *testing.T) {
			h, random := begin(t, mark), rand.New(rand.NewPCG(1, 0))
			password, unseen := "password=1", objects{h.live()}
			for i := range 300 {
				before := password
				if random.IntN(3) == 0 {
					password = fmt.Sprint("password=", 1+random.IntN(3))
				}
				switch random.IntN(3) {
				case 0:
					h.recreate(password, "user=a")
				default:
					h.put(labelled(secret("db", password, "user=a"), fmt.Sprint("step=", i)))
				}
				unseen = unseen[random.IntN(len(unseen)):]
				h.stale = unseen[0]
				if did := h.reconcile(); strings.Contains(did, "rolls") != (password != before) {
					t.Fatalf("step %d, from %s to %s: %q", i, before, password, did)
				}
				unseen = append(unseen, h.live())

				if random.IntN(10) == 0 {
					h.restart()
					h.stale, unseen = nil, objects{h.live()}
					if did := h.reconcile(); did != "" && did != "reads" {
						t.Fatalf("a restart after step %d: %q", i, did)
					}
				}
			}
		})
	}
}

func TestAnUpgradeLeavesNoUnkeyedBaseline(t *testing.T) {
	live := begin(t, beginnings["with an earlier release's baseline"]).live()
	// An earlier release takes an empty one for none, and so restarts nothing after a rollback.
	if got, exists := live.Annotations[baseline]; got != "" || !exists {
		t.Errorf("the annotations are %v, want an empty baseline", live.Annotations)
	}
}

func TestAnUpgradeStartsToCountAKeyOfAnExcludedSecret(t *testing.T) {
	h := newHistory(t)
	h.put(secret("tls", "ca.crt=1"))
	d := h.desired()
	beginnings["with an earlier release's checksum"](h, d)
	must(t, h.server.Create(t.Context(), d))
	h.opts = options{checksum.ExcludeSecret("tls"), checksum.IncludeSecret("tls", "ca.crt")}
	got := []string{h.reconcile()}
	h.put(secret("tls", "ca.crt=2"))
	if diff := cmp.Diff([]string{"reads reads notes", "reads rolls"}, append(got, h.reconcile())); diff != "" {
		t.Error(diff)
	}
}

func TestASecretInHandTakesTheStoredUID(t *testing.T) {
	h := newHistory(t)
	built := checksum.Using(secret("db", "password=2"))
	got := stamp(t, h.server, wholeSecret, built)
	h.put(secret("db", "password=2"))
	if want := stamp(t, h.server, wholeSecret); got != want || got == h.unkeyed("password=2") {
		t.Errorf("got %s, want %s, and that keyed", got, want)
	}
}

func TestAPlanLeavesNoUnkeyedChecksumBehind(t *testing.T) {
	h := &history{versioned: newVersioned(t), image: "web:1"}
	planned := checksum.Using(secret("db", "password=1"))
	must(t, checksum.StampWorkload(t.Context(), h.server, h.desired(), planned, checksum.Track(h.tracker, owner("app"))))
	h.put(secret("db", "password=1"))
	h.reconcile()
	if got := h.live().Spec.Template.Annotations[checksum.Annotation]; got == h.unkeyed("password=1") {
		t.Errorf("the checksum %s is not keyed", got)
	}
}

func TestASecretThatIsYetToBeCreatedGivesNoUnkeyedChecksum(t *testing.T) {
	h := &history{versioned: newVersioned(t), image: "web:1"}
	first := h.desired()
	must(t, checksum.StampWorkload(t.Context(), h.server, first, checksum.Using(secret("db", "password=1"))))
	must(t, h.server.Create(t.Context(), first))
	h.put(secret("db", "password=1"))
	h.reconcile()
	if got := h.live().Spec.Template.Annotations[checksum.Annotation]; got == h.unkeyed("password=1") || got != first.Spec.Template.Annotations[checksum.Annotation] {
		t.Errorf("the checksum %s is not keyed, or has changed", got)
	}
}

func TestForgetLeavesNothing(t *testing.T) {
	h := begin(t, nil)
	h.put(labelled(&corev1.Secret{ObjectMeta: owner("selected").ObjectMeta}, "for=web"))
	h.opts = options{checksum.SelectSecrets(selector("for=web"))}
	h.reconcile()
	h.tracker.Forget(client.ObjectKeyFromObject(owner("app")))
	if got := checksum.Entries(h.tracker); got != 0 {
		t.Errorf("the tracker has %d entries", got)
	}
}
