package memberservices

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/examples/patterns/internal/patterntest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

var must = cluster.Must

func TestMain(m *testing.M) { cluster.Main(m) }

// Each case changes a cluster that has the headless Service db and the members a and b.
var cases = map[string]struct {
	from, to  func(*Spec)
	needsIPv6 bool
	// want has each Service that the cluster controls: whether it was kept, its
	// family, its port, and the "tier" in its selector, labels and annotations.
	want    []string
	failure string
}{
	"nothing changes": {
		want: []string{"db kept headless 5432", "db-a kept IPv4 5432", "db-b kept IPv4 5432"},
	},
	"the headless Service is optional": {
		to:   func(s *Spec) { s.Headless = false },
		want: []string{"db-a kept IPv4 5432", "db-b kept IPv4 5432"},
	},
	"only selector, labels and annotations are updated": {
		to:   func(s *Spec) { tier(s); s.Port, s.Members = 6432, append(s.Members, Member{Name: "c"}) },
		want: []string{"db kept headless 5432 sla", "db-a kept IPv4 5432 sla", "db-b kept IPv4 5432 sla", "db-c new IPv4 6432 sla"},
	},
	"what is dropped from those goes": {
		from: tier, to: func(s *Spec) { s.Selector, s.Labels, s.Annotations = nil, nil, nil },
		want: []string{"db kept headless 5432", "db-a kept IPv4 5432", "db-b kept IPv4 5432"},
	},
	"IPv6 recreates the members' Services": {
		needsIPv6: true,
		to:        func(s *Spec) { s.IPv6, s.Port = true, 6432 },
		want:      []string{"db kept headless6 5432", "db-a new IPv6 5432", "db-b new IPv6 5432"},
	},
	"leaving IPv6 recreates nothing": {
		needsIPv6: true,
		from:      func(s *Spec) { s.IPv6 = true }, to: func(s *Spec) { s.IPv6 = false },
		want: []string{"db kept headless6 5432", "db-a kept IPv6 5432", "db-b kept IPv6 5432"},
	},
	"a member that is being drained is left alone": {
		needsIPv6: true,
		to:        func(s *Spec) { tier(s); s.IPv6, s.Members[0].Draining = true, true },
		want:      []string{"db kept headless6 5432 sla", "db-a kept IPv4 5432", "db-b new IPv6 5432 sla"},
	},
	"a removed member is pruned": {
		to:   func(s *Spec) { s.Members = s.Members[1:] },
		want: []string{"db kept headless 5432", "db-b kept IPv4 5432"},
	},
	"a failing Service does not stop the others": {
		to:      func(s *Spec) { tier(s); s.Members = append([]Member{{Name: "Not_Valid"}, {Name: "c"}}, s.Members...) },
		want:    []string{"db kept headless 5432 sla", "db-a kept IPv4 5432 sla", "db-b kept IPv4 5432 sla", "db-c new IPv4 5432 sla"},
		failure: "ReconcileError: Service ",
	},
}

func tier(s *Spec) {
	s.Selector, s.Labels, s.Annotations = map[string]string{"tier": "s"}, map[string]string{"tier": "l"}, map[string]string{"tier": "a"}
}

// runCases runs each case on what start returns. Its settle function returns once the condition starts with ready.
func runCases(t *testing.T, dualStack bool, start func(*testing.T, *Cluster) (c client.Client, settle func(ready string))) {
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			if test.needsIPv6 && !dualStack {
				t.Skip("the cluster has no IPv6")
			}
			owner := &Cluster{Spec: Spec{Headless: true, Port: 5432, Members: []Member{{Name: "a"}, {Name: "b"}}}}
			if owner.Name = "db"; test.from != nil {
				test.from(&owner.Spec)
			}
			c, settle := start(t, owner)
			settle("Ready")
			var before, after corev1.ServiceList
			must(t, c.List(t.Context(), &before, client.InNamespace(owner.Namespace)))
			if test.to != nil {
				patterntest.Edit(t, c, owner, func() { test.to(&owner.Spec) })
			}
			if test.failure != "" {
				settle(test.failure)
			} else {
				settle("Ready")
			}

			must(t, c.List(t.Context(), &after, client.InNamespace(owner.Namespace)))
			var got []string
			ips := map[string]string{}
			for _, s := range after.Items {
				if metav1.IsControlledBy(&s, owner) {
					got = append(got, describe(s, before.Items))
				}
				if member := s.Spec.Selector[memberLabel]; member != "" {
					ips[member] = s.Spec.ClusterIP
				}
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("Services (-want +got):\n%s", diff)
			}
			owner.Status = Status{}
			if patterntest.Refresh(t, c, owner); !maps.Equal(owner.Status.IPs, ips) {
				t.Errorf("the status has %v, and the Services have %v", owner.Status.IPs, ips)
			}
		})
	}
}

func describe(s corev1.Service, before []corev1.Service) string {
	age, family := "new", string(s.Spec.IPFamilies[0])
	for _, old := range before {
		if old.UID == s.UID && old.Spec.ClusterIP == s.Spec.ClusterIP {
			age = "kept"
		}
	}
	if s.Spec.ClusterIP == corev1.ClusterIPNone {
		family = map[string]string{"IPv4": "headless", "IPv6": "headless6"}[family]
	}
	return strings.TrimSpace(fmt.Sprintln(s.Name, age, family, s.Spec.Ports[0].Port, s.Spec.Selector["tier"]+s.Labels["tier"]+s.Annotations["tier"]))
}

func TestReconcile(t *testing.T) {
	runCases(t, true, func(t *testing.T, owner *Cluster) (client.Client, func(string)) {
		owner.Namespace = "shop"
		c := ensuretest.NewClient(t, patterntest.Scheme(t, AddToScheme), owner)
		reconcile := patterntest.Reconcile(newReconciler(t, c), owner)
		return c, func(ready string) {
			if err := reconcile(); (err == nil) != (ready == "Ready") {
				t.Errorf("the reconcile returned %v", err)
			} else if err == nil {
				c.AssertSettled(t, reconcile)
			}
			patterntest.Expect(t, c, owner, ready)
		}
	})
}

func TestReconcileOnACluster(t *testing.T) {
	runCases(t, cluster.New(t).DualStack, func(t *testing.T, owner *Cluster) (client.Client, func(string)) {
		env := cluster.New(t)
		c := patterntest.Start(t, env, AddToScheme, Setup)
		owner.Namespace = env.Namespace
		must(t, c.Create(t.Context(), owner))
		return c, func(ready string) { patterntest.Await(t, c, owner, ready) }
	})
}

func newReconciler(t *testing.T, c client.Client) reconcile.Reconciler {
	return reconcile.AsReconciler(c, &reconciler{patterntest.Kit(t, c, kinds)})
}
