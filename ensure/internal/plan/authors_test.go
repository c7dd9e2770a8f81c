package plan_test

import (
	"testing"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

func TestOtherManagersFields(t *testing.T) {
	h := newHistory(t, row{kind: deployment, takeOver: []string{"editor", "gitops"}, onCreate: `spec: {minReadySeconds: 1}`, history: []step{
		applied(pod(`hostname: a`)),
		patchedBy("editor", `spec: {minReadySeconds: 1, paused: true}`),
		appliedBy("gitops", pod(`dnsConfig: {searches: [a]}`)),
		patchedBy("kube-controller-manager", `metadata: {labels: {a: b}}`),
	}})
	equal(t, "managers", []string{"editor", "gitops"}, plan.OtherManagers(h.live.GetManagedFields(), manager))

	intent := h.intent(pod(`hostname: a`))
	h.observed.AskedForFresh, h.observed.Fresh = true, h.created(intent.Full)
	d := h.decide(pod(`hostname: a`))
	paths := d.ChangesBesideDefaults()
	groups, err := intent.ByManager(h.live, paths)
	must(t, err)
	equal(t, "groups", []plan.ManagerFields{
		{Manager: "editor", Paths: []string{"spec.paused"}},
		{Manager: "gitops", Paths: []string{"spec.template.spec.dnsConfig"}, Restarts: true},
	}, groups)
	equal(t, "unrelated", []string{"spec.paused"}, plan.Unrelated(paths, []string{"spec.template", "spec.pause"}))

	h.ensure(pod(`hostname: a`))
	changes, err := d.Changes(h.live)
	must(t, err)
	equal(t, "changes", plan.Changes{
		Paths: []string{"spec.minReadySeconds", "spec.paused", "spec.template.spec.dnsConfig"}, Managers: []string{"editor", "gitops"}, Restarts: true,
	}, changes)
}
