package ensure_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/podtemplate"
)

// This file checks what docs/migrating.md says.

func TestMigrationOfFieldsThatAreSetOnCreate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	claimLabel := on(func(s *appsv1.StatefulSet) { s.Spec.VolumeClaimTemplates[0].Labels = map[string]string{"version": "1"} })
	ownChecksum := podAnnotation("example.com/config", "abc")
	ignoreClaims := ensure.Ignore("spec.volumeClaimTemplates")
	ignoreChecksum := ensure.Ignore(`spec.template.metadata.annotations["example.com/config"]`)
	takeOver := ensure.TakeOverFrom(oldOperator)
	generate := ensure.Generate("password", func() ([]byte, error) { return []byte("new"), nil })
	type opts = []ensure.Option
	for name, test := range map[string]struct {
		old, desired client.Object
		opts         opts
		immutable    string
		changes      bool
		restarts     bool
	}{
		"a claim's size":          {old: statefulSet(claimTemplate), desired: statefulSet(claimTemplate, claimSize("2Gi")), immutable: "spec.volumeClaimTemplates"},
		"a claim's label":         {old: statefulSet(claimTemplate, claimLabel), desired: statefulSet(claimTemplate), immutable: "spec.volumeClaimTemplates"},
		"ignored claim templates": {old: statefulSet(claimTemplate, claimLabel), desired: statefulSet(claimTemplate, claimSize("2Gi")), opts: opts{ignoreClaims, takeOver}},
		"a pod management policy": {old: statefulSet(), desired: statefulSet(parallel), immutable: "spec.podManagementPolicy"},
		"an ignored policy":       {old: statefulSet(), desired: statefulSet(parallel), opts: opts{ensure.Ignore("spec.podManagementPolicy")}},
		"a selector":              {old: deployment(otherSelector), desired: deployment(), immutable: "spec.selector"},
		"a password":              {old: secret(), desired: secret(data("password", "new")), changes: true},
		"a generated password":    {old: secret(), desired: secret(on(func(s *corev1.Secret) { s.Data = nil })), opts: opts{generate, takeOver}},
		"a replica count":         {old: deployment(scaled(1)), desired: deployment(), changes: true},
		"an ignored count":        {old: deployment(scaled(1)), desired: deployment(), opts: opts{ensure.Ignore("spec.replicas"), takeOver}},
		"a Job's template":        {old: job(), desired: job(image("web:2")), immutable: "spec.template"},
		"a whole object":          {old: job(), desired: job(image("web:2")), opts: opts{ensure.CreateOnly()}},
		"a repeated env var":      {old: deployment(env("A", "1", "A", "2")), desired: deployment(env("A", "1", "A", "2"))},

		"an old checksum":             {old: deployment(ownChecksum), desired: deployment()},
		"an old checksum, taken over": {old: deployment(ownChecksum), desired: deployment(), opts: opts{takeOver}, changes: true, restarts: true},
		"an old checksum, ignored":    {old: deployment(ownChecksum), desired: deployment(), opts: opts{takeOver, ignoreChecksum}},
	} {
		t.Run(name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			desired := with(test.desired, rename)
			w.createAs(oldOperator, with(test.old, rename), w.owner)
			if test.immutable != "" {
				var planned, returned *ensure.ImmutableError
				entry := w.planFor(desired, test.opts...)
				_, err := w.try(desired, test.opts...)
				if !errors.As(entry.Err, &planned) || !errors.As(err, &returned) {
					t.Fatalf("the plan has %v, and the call returns %v", entry.Err, err)
				}
				equal(t, "fields", []string{test.immutable}, planned.Fields)
				equal(t, "paths", returned.Paths, entry.Changes)
				return
			}
			entry := w.followPlan(desired, test.opts...)
			equal(t, "content changes", test.changes, entry.ContentChanged())
			equal(t, "restarts", test.restarts, entry.Restarts)
			w.ensure(desired, ensure.Unchanged, test.opts...)
		})
	}
}

func TestMigrationOfOverrides(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	base, patch := deployment(env("A", "1")).Spec.Template, []byte(`{"spec":{"containers":[{"name":"app","env":[{"name":"B","value":"2"}]}]}}`)
	encoded, err := json.Marshal(base)
	must(t, err)
	encoded, err = strategicpatch.StrategicMergePatch(encoded, patch, base)
	must(t, err)
	for _, test := range []struct{ strategic, restarts bool }{{false, true}, {true, false}} {
		t.Run(fmt.Sprint("Strategic ", test.strategic), func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			old, desired := deployment(rename), deployment(rename)
			must(t, json.Unmarshal(encoded, &old.Spec.Template))
			w.createAs(oldOperator, old, w.owner)
			desired.Spec.Template, err = podtemplate.Merger{Strategic: test.strategic}.Patch(base, patch)
			must(t, err)
			entry := w.followPlan(desired)
			equal(t, "restarts", test.restarts, entry.Restarts)
			equal(t, "names the list", test.restarts, slices.Contains(entry.Changes, appPath+".env"))
		})
	}
}

func TestMigrationLeavesWhatAWebhookAddedOnCreate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.webhookOn("CREATE", deployment(named("probe")), func(obj client.Object) error {
		container("sidecar")(obj)
		return nil
	})
	w.createAs(oldOperator, deployment(), w.owner)
	equal(t, "leftovers", nil, w.planFor(deployment()).Leftovers)
	equal(t, "restarts", false, w.followPlan(deployment(), ensure.TakeOverFrom(oldOperator)).Restarts)
	equal(t, "containers", 2, len(podSpecOf(w.live(deployment())).Containers))
}

var readsSecret = app(func(c *corev1.Container) {
	c.EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "web"}}}}
})

func TestMigrationBehindAFilteredCache(t *testing.T) {
	t.Parallel()
	hasSetLabel, err := labels.Parse(ensure.SetLabel)
	must(t, err)
	w := newWorldWith(t, cache.Options{DefaultLabelSelector: hasSetLabel})
	input := w.here(secret())
	must(t, w.admin.Create(w.ctx, input))
	for name, test := range map[string]struct {
		stamp    func(*appsv1.Deployment) error
		restarts bool
	}{
		"no checksum": {stamp: func(*appsv1.Deployment) error { return nil }},
		"Stamp": {
			stamp: func(d *appsv1.Deployment) error {
				return checksum.Stamp(w.ctx, w.reader, d.Namespace, &d.Spec.Template)
			}, restarts: true,
		},
		"StampWorkload through the cache": {
			stamp: func(d *appsv1.Deployment) error {
				return checksum.StampWorkload(w.ctx, w.client, d, checksum.Using(input))
			},
		},
		"StampWorkload past the cache": {stamp: func(d *appsv1.Deployment) error { return checksum.StampWorkload(w.ctx, w.reader, d) }},
	} {
		t.Run(name, func(t *testing.T) {
			w := w.sub(t)
			desired := w.here(deployment(freshName(), readsSecret)).(*appsv1.Deployment)
			must(t, w.admin.Create(w.ctx, with(desired), client.FieldOwner(oldOperator)))
			must(t, test.stamp(desired))
			entry := w.followPlan(desired, ensure.Adopt())
			equal(t, "adopted", true, entry.Adopted)
			equal(t, "restarts", test.restarts, entry.Restarts)
			equal(t, "content changes", test.restarts, entry.ContentChanged())
		})
	}
}

// applyAs sends what `kubectl apply --server-side` and Helm 4 do.
func (w *world) applyAs(by string, obj client.Object) {
	w.t.Helper()
	body, err := json.Marshal(asUnstructured(w.t, w.here(obj)))
	must(w.t, err)
	must(w.t, w.admin.Patch(w.ctx, w.here(obj), client.RawPatch(types.ApplyPatchType, body), client.FieldOwner(by)))
	w.sync(obj)
}

func TestMigrationFromOtherTools(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const lastApplied = `metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`
	kubectlsCopy := annotation(corev1.LastAppliedConfigAnnotation, `{"stringData":{"password":"hunter2-old"}}`)
	asStringData := on(func(s *corev1.Secret) {
		s.Data, s.StringData = nil, map[string]string{"password": "hunter2-secret", "old": "hunter2-old"}
	})
	frozen := on(func(s *corev1.Secret) { s.Immutable = ptr.To(true) })
	byHelm := all(label("app.kubernetes.io/managed-by", "Helm"), annotation("meta.helm.sh/release-name", "shop"))
	helms := []string{`metadata.annotations["meta.helm.sh/release-name"]`, `metadata.labels["app.kubernetes.io/managed-by"]`}
	rich := all(probe(byHTTP), env("A", "1"), serviceAccount("web"), volume(fromSecret))
	inTemplate := []string{
		appPath + ".env[name=A]", appPath + ".livenessProbe", "spec.template.spec.serviceAccountName", "spec.template.spec.volumes[name=data]",
	}
	for name, test := range map[string]struct {
		manager      string
		applies      bool
		old, desired client.Object
		since        change // by another manager
		leftovers    []string
		changes      bool   // the adoption does
		restarts     bool   // the take-over does
		keeps        change // what stays after the take-over
	}{
		"client-side apply":               {manager: "kubectl-client-side-apply", old: secret(asStringData, kubectlsCopy), desired: secret(), leftovers: []string{"data.old", lastApplied}},
		"client-side apply, nothing else": {manager: "kubectl-client-side-apply", old: secret(kubectlsCopy), desired: secret(), leftovers: []string{lastApplied}},
		"kubectl's copy, handed on":       {manager: "kubectl-last-applied", applies: true, old: secret(kubectlsCopy), desired: secret(), leftovers: []string{lastApplied}},
		"server-side apply":               {manager: "kubectl", applies: true, old: deployment(rich), desired: deployment(), leftovers: inTemplate, restarts: true},
		"server-side apply of stringData": {manager: "kubectl", applies: true, old: secret(asStringData), desired: secret(), leftovers: []string{"data.old"}},
		"stringData, none of it desired": {
			manager: "kubectl", applies: true, old: secret(asStringData), desired: secret(on(func(s *corev1.Secret) { s.Data = nil })),
			leftovers: []string{"data.old", "data.password"},
		},
		"stringData that someone has changed": {
			manager: "kubectl", applies: true, old: secret(asStringData), desired: secret(), since: data("old", "new"), keeps: data("old", "new"),
		},
		"stringData of an immutable Secret": {
			manager: "kubectl", applies: true, old: secret(asStringData, frozen), desired: secret(frozen, data("old", "hunter2-old")),
		},
		"an applied probe that someone has tuned": {
			manager: "kubectl", applies: true, old: deployment(probe(byHTTP)), since: tuneProbe, desired: deployment(),
			leftovers: []string{appPath + ".livenessProbe"}, restarts: true,
		},
		"an applied volume source": {
			manager: "kubectl", applies: true, old: deployment(volume(fromSecret), strategy("Recreate")), desired: deployment(volume(fromEmptyDir)),
			leftovers: []string{"spec.strategy.type"}, changes: true,
		},
		"Helm 3": {manager: "helm", old: deployment(byHelm, rich), desired: deployment(rich), leftovers: helms},
		"Helm 4": {manager: "helm", applies: true, old: deployment(byHelm, rich), desired: deployment(rich), leftovers: helms},
		"a chart's label on pods": {
			manager: "helm", old: deployment(func(o client.Object) { templateOf(o).Labels["chart"] = "1" }), desired: deployment(),
			leftovers: []string{"spec.template.metadata.labels.chart"}, restarts: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			desired := with(test.desired, rename)
			if test.applies {
				w.applyAs(test.manager, with(test.old, rename))
			} else {
				w.createAs(test.manager, with(test.old, rename), nil)
			}
			if test.since != nil {
				w.edit(editor, desired, test.since)
			}
			mentions(t, w.planFor(desired).Err, "ensure.Adopt")

			entry := w.followPlan(desired, ensure.Adopt())
			equal(t, "content changes", test.changes, entry.ContentChanged())
			equal(t, "the plan has a value", false, leaks(entry.String()))
			var left ensure.Leftover
			for _, leftover := range entry.Leftovers {
				if leftover.Manager == test.manager {
					left = leftover
				}
			}
			equal(t, "leftovers", test.leftovers, left.Paths)

			taken := w.followPlan(desired, ensure.TakeOverFrom(test.manager))
			equal(t, "the take-over restarts", [2]bool{test.restarts, test.restarts}, [2]bool{left.Restarts, taken.Restarts})
			w.settled(desired, ensure.TakeOverFrom(test.manager))
			if test.keeps != nil {
				desired = with(desired, test.keeps)
			}
			w.equalsFreshCreate(desired)
		})
	}
}
