package ensuretest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
)

func database(class, size string) *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{ObjectMeta: named("shop", "db")}
	set.Spec.Replicas = ptr.To[int32](2)
	set.Spec.Selector, set.Spec.Template = pods("db")
	claim := corev1.PersistentVolumeClaim{ObjectMeta: named("", "data")}
	claim.Spec.StorageClassName, claim.Spec.Resources.Requests = &class, corev1.ResourceList{"storage": resource.MustParse(size)}
	set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, claim)
	return set
}

func TestStatefulOptionsOnBothFakes(t *testing.T) {
	fixed := func() client.Object { return &storagev1.StorageClass{ObjectMeta: named("", "fixed")} }
	for name, newClient := range map[string]func(*testing.T) client.Client{
		"ensuretest": func(t *testing.T) client.Client { return ensuretest.NewClient(t, nil, fixed()) },
		"plain fake": func(*testing.T) client.Client { return fake.NewClientBuilder().WithObjects(fixed()).Build() },
	} {
		t.Run(name, func(t *testing.T) {
			c := newClient(t)
			var history []string
			call := func(desired client.Object) {
				result, err := ensure.New(c, "us").For(nil).Object(t.Context(), desired, ensure.GrowClaims(), ensure.ReplaceStuckPods())
				must(t, err)
				var pods corev1.PodList
				must(t, c.List(t.Context(), &pods))
				history = append(history, fmt.Sprint(result.Action, ", ready ", yes(result.Status.Ready()), ", waits for a claim ",
					yes(strings.Contains(result.Status.Message, "claim data-db-1 has 1Gi of 2Gi")), ", pods ", len(pods.Items)))
			}
			small, large := database("any", "1Gi"), database("any", "2Gi")
			call(small)
			ensuretest.BindClaims(t, c, small)
			call(large)
			call(large)
			ensuretest.MarkRolledOut(t, c, large.DeepCopy())
			call(large)
			ensuretest.BindClaims(t, c, large)
			call(large)
			ensuretest.MarkStuck(t, c, large)
			must(t, c.Get(t.Context(), client.ObjectKey{Namespace: "shop", Name: "db-0"}, &corev1.Pod{}))
			call(large)
			// On the plain fake, it takes the second of these calls to get as far as the first does elsewhere.
			history[1], _, _ = strings.Cut(history[1], ",")
			history = slices.Delete(history, 2, 3)
			if diff := cmp.Diff([]string{
				"Created, ready no, waits for a claim no, pods 0",
				"Recreated",
				"Unchanged, ready no, waits for a claim yes, pods 0",
				"Updated, ready yes, waits for a claim no, pods 0",
				"Unchanged, ready no, waits for a claim no, pods 0",
			}, history); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}

			c = newClient(t)
			call(database("fixed", "1Gi"))
			ensuretest.BindClaims(t, c, small)
			_, err := ensure.New(c, "us").For(nil).Object(t.Context(), database("fixed", "2Gi"), ensure.GrowClaims())
			if !strings.Contains(fmt.Sprint(err), "does not allow volume expansion") {
				t.Errorf("error = %v", err)
			}
		})
	}
}
