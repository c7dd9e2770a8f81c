package migration

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

const (
	nextImage = `{"spec": {"version": "2"}}`
	rotation  = `{"stringData": {"password": "rotated"}}`
)

func TestMigration(t *testing.T) {
	for name, test := range map[string]func(*testing.T, *stage){
		"nothing restarts, and after the next image the objects equal fresh ones": func(t *testing.T, s *stage) {
			password := s.password()
			s.accounts.Remove(s.app)
			stop := s.startPort()
			s.awaitReport(metav1.ConditionTrue)
			s.expectRollouts(rollouts{})
			equal(t, "the password", password, s.password())
			stop()
			equal(t, "a new process changes nothing", true, isHarmless(s.plan()))

			s.startPort()
			s.patch("user", s.app, nextImage)
			s.awaitReport(metav1.ConditionTrue)
			s.expectRollouts(rollouts{Web: 1, DB: 1})
			fresh := newStage(t, "2")
			fresh.startPort()
			fresh.awaitReport(metav1.ConditionTrue)
			equal(t, "the children", fresh.content(), s.content())
		},
		"the plan is the guide's": func(t *testing.T, s *stage) {
			s.oldManagers = nil
			plan := s.plan()
			web := strings.ReplaceAll(plan.Entries[0].String(), s.env.Namespace, "prod")
			if !strings.Contains(readFile(t, guide), "```\n"+web+"\n```") {
				t.Errorf("the guide lacks:\n%s", web)
			}
			equal(t, "is harmless", true, isHarmless(plan))
		},
		"without a take-over, the leftovers stay": func(t *testing.T, s *stage) {
			s.oldManagers = nil
			s.startPort()
			s.awaitReport(metav1.ConditionTrue)
			s.expectRollouts(rollouts{})
			s.patch("user", s.app, nextImage)
			s.awaitReport(metav1.ConditionTrue)
			s.expectRollouts(rollouts{Web: 1, DB: 1})
			equal(t, "has the old checksum", true, metav1.HasAnnotation(s.web().Spec.Template.ObjectMeta, checksumAnnotation))
		},
		"a take-over removes what another program of that name has set": func(t *testing.T, s *stage) {
			s.patch("manager", s.web(), `{"metadata": {"labels": {"backup": "daily"}}}`)
			equal(t, "the plan names it", true, strings.Contains(s.plan().String(), "metadata.labels.backup"))
			s.startPort()
			s.awaitReport(metav1.ConditionTrue)
			equal(t, "its label", "", s.web().Labels["backup"])
		},
		"a claim template that was set only on create stays": func(t *testing.T, s *stage) {
			s.patch("user", s.app, `{"spec": {"storage": "2Gi"}}`)
			s.runHandMade(isMigrated)
			s.startPort()
			s.awaitReport(metav1.ConditionTrue)
			equal(t, "the size", "1Gi", live(s, statefulSet(s.app)).Spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage().String())
		},
		"the operator's finalizer cleans up": func(t *testing.T, s *stage) {
			s.startPort()
			equal(t, "the finalizers", []string{finalizer}, s.awaitReport(metav1.ConditionTrue).Finalizers)
			cluster.Must(t, s.client.Delete(s.ctx, s.app))
			cluster.Eventually(t, func() error {
				if err := s.client.Get(s.ctx, client.ObjectKeyFromObject(s.app), &App{}); !apierrors.IsNotFound(err) {
					return fmt.Errorf("the App has not gone: %w", err)
				}
				return nil
			})
			equal(t, "the account", nil, s.password())
			equal(t, "owners of the Secret, which stays", 0, len(live(s, credentials(s.app)).OwnerReferences))
		},
		"Ready gets stricter, and the operator's own condition does not": func(t *testing.T, s *stage) {
			s.patch("user", s.app, `{"spec": {"version": "typo"}}`)
			s.runHandMade(isMigrated)
			s.startPort()
			status := s.awaitReport(metav1.ConditionFalse).Status
			equal(t, "the phase", "Pending", status.Phase)
			equal(t, "Available", true, meta.IsStatusConditionTrue(status.Conditions, "Available"))
			s.expectRollouts(rollouts{Web: 1, DB: 1})
		},
		"the App changes while no operator runs": func(t *testing.T, s *stage) {
			s.patch("user", s.app, nextImage)
			s.startPort()
			s.awaitReport(metav1.ConditionTrue)
			s.expectRollouts(rollouts{Web: 1, DB: 1})
			equal(t, "the image", "web:2", s.web().Spec.Template.Spec.Containers[0].Image)
		},
		"and the first reconcile fails before it gets to the workloads": func(t *testing.T, s *stage) {
			s.patch("user", s.app, nextImage)
			references, err := json.Marshal(live(s, credentials(s.app)).OwnerReferences)
			cluster.Must(t, err)
			s.patch("user", credentials(s.app), `{"metadata": {"ownerReferences": null}}`)
			stop := s.startPort()
			s.awaitReport(metav1.ConditionFalse)
			stop()
			s.patch("user", credentials(s.app), `{"metadata": {"ownerReferences": `+string(references)+`}}`)
			s.startPort()
			s.awaitReport(metav1.ConditionTrue)
			equal(t, "the image", "web:2", s.web().Spec.Template.Spec.Containers[0].Image)
		},
		"a workload without a controller gets as far as the call that could adopt it": func(t *testing.T, s *stage) {
			s.patch("user", s.web(), `{"metadata": {"ownerReferences": null}}`)
			plan, _ := planFor(s.ctx, s.client, configFor(s.env.Namespace), live(s, s.app), s.oldManagers)
			equal(t, "the plan has it", true, strings.Contains(plan.String(), "Failing: 1."))
		},
		"a Secret rotates while no operator runs": func(t *testing.T, s *stage) {
			s.patch("user", credentials(s.app), rotation)
			s.startPort()
			s.awaitReport(metav1.ConditionTrue)
			s.expectRollouts(rollouts{Web: 1}) // the StatefulSet has no old checksum to tell by
			equal(t, "the password", "rotated", s.password())
		},
		"a Secret rotates after the switch": func(t *testing.T, s *stage) {
			s.startPort()
			s.awaitReport(metav1.ConditionTrue)
			s.patch("user", credentials(s.app), rotation)
			s.expectRollouts(rollouts{Web: 1, DB: 1})
			equal(t, "the password", "rotated", s.password())
		},
		"a running Job goes on, and counts": func(t *testing.T, s *stage) {
			s.runHandMade(isMigrated) // which deletes the first Job
			s.patch("user", s.app, `{"spec": {"schema": "unready"}}`)
			var pods corev1.PodList
			s.runHandMade(func(*App) bool {
				cluster.Must(t, s.client.List(s.ctx, &pods, client.InNamespace(s.env.Namespace),
					client.MatchingLabels(podLabels(s.app, "migrate")), client.MatchingFields{"status.phase": "Running"}))
				return len(pods.Items) == 1
			})
			uid := live(s, job(s.app)).UID
			s.startPort()
			equal(t, "migrated", "1", s.awaitReport(metav1.ConditionFalse).Status.Migrated)
			cluster.Must(t, s.client.Status().Patch(s.ctx, &pods.Items[0], client.RawPatch(types.MergePatchType, []byte(`{"status": {"phase": "Succeeded"}}`))))
			equal(t, "migrated", "unready", s.awaitReport(metav1.ConditionTrue).Status.Migrated)
			equal(t, "the Job", uid, live(s, job(s.app)).UID)
		},
		"rolling back and forward restarts pods only after their first rollout": func(_ *testing.T, s *stage) {
			stop := s.startPort()
			s.awaitReport(metav1.ConditionTrue)
			stop()
			s.runHandMade(isMigrated)
			stop = s.startPort()
			s.awaitReport(metav1.ConditionTrue)
			s.expectRollouts(rollouts{})

			s.patch("user", s.app, nextImage)
			s.awaitReport(metav1.ConditionTrue)
			stop()
			s.runHandMade(isMigrated)
			s.expectRollouts(rollouts{Web: 2, DB: 1})
			s.startPort()
			s.awaitReport(metav1.ConditionTrue)
			s.expectRollouts(rollouts{Web: 3, DB: 1})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, "1")
			s.runHandMade(func(app *App) bool { return isMigrated(app) && live(s, statefulSet(app)).Status.AvailableReplicas == 1 })
			test(t, s)
		})
	}
}

func (s *stage) plan() ensure.Plan {
	plan, err := planFor(s.ctx, s.client, configFor(s.env.Namespace), live(s, s.app), s.oldManagers)
	cluster.Must(s.t, err)
	return plan
}

func isHarmless(plan ensure.Plan) bool {
	return plan.IncompleteReason == "" && strings.Contains(plan.String(), "Changing content: 0. Restarting pods: 0. Failing: 0.")
}

const guide = "../../../docs/migrating.md"

func TestGuideQuotesThePort(t *testing.T) {
	unindent := func(code string) string { return regexp.MustCompile(`(?m)^\t+`).ReplaceAllString(code, "") }
	port, blocks := unindent(readFile(t, "port_test.go")), regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(readFile(t, guide), -1)
	if len(blocks) == 0 {
		t.Error("the guide has no code")
	}
	for _, block := range blocks {
		if !strings.Contains(port, unindent(block[1])) {
			t.Errorf("the port lacks:\n%s", block[1])
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	cluster.Must(t, err)
	return string(content)
}
