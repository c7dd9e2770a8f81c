package configinputs

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/examples/patterns/internal/patterntest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// The controller asks for no requeue, so each step here shows that a watch woke it.
func TestWakesAndRollsOnACluster(t *testing.T) {
	env := cluster.New(t)
	c := patterntest.Start(t, env, AddToScheme, Setup)
	f := fixture{T: t, c: c, namespace: env.Namespace}
	gateway := f.gateway()
	must(t, c.Create(t.Context(), gateway))
	patterntest.Await(t, c, gateway, "NotFound: Backend")
	f.setBackend("True")
	missing := patterntest.Await(t, c, gateway, "InputMissing")
	for _, name := range []string{"keystore", "tls", "ca", "user", "tuning"} {
		if !strings.Contains(missing, env.Namespace+"/"+name) {
			t.Errorf("%q does not name %s", missing, name)
		}
	}

	// Secrets and ConfigMaps reach the cache in no common order, so the condition must show that the ConfigMaps have.
	must(t, c.Create(t.Context(), f.configMap("routes", "edge")))
	must(t, c.Create(t.Context(), f.secret("ca", "ca.key")))
	for _, input := range f.inputs() {
		must(t, client.IgnoreAlreadyExists(c.Create(t.Context(), input)))
	}
	patterntest.Await(t, c, gateway, fmt.Sprintf(`InputMissing: Secret %s/ca lacks key "ca.crt"`, env.Namespace))
	f.rotate("ca", "ca.crt")
	patterntest.Await(t, c, gateway, "Ready")

	// A needless rollout would show in the count at the next step that rolls.
	rollouts := 1
	for _, step := range changes {
		before := f.checksum()
		if step.change(f); !step.rolls {
			continue
		}
		rollouts++
		cluster.Eventually(t, func() error {
			var sets appsv1.ReplicaSetList
			must(t, c.List(t.Context(), &sets, client.InNamespace(env.Namespace)))
			if f.checksum() == before || len(sets.Items) != rollouts {
				return fmt.Errorf("after a change of %s there are %d ReplicaSets, want %d", step.name, len(sets.Items), rollouts)
			}
			return nil
		})
	}
	// A rotation leaves the Gateway's generation as it is, so its condition may be from before.
	cluster.Eventually(t, func() error {
		var deployments appsv1.DeploymentList
		must(t, c.List(t.Context(), &deployments, client.InNamespace(env.Namespace)))
		return readiness.Of(&deployments.Items[0]).Err()
	})
	patterntest.Await(t, c, gateway, "Ready")
}
