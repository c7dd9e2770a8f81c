package plan_test

import (
	"testing"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

func TestRecordStandsInForManagedFields(t *testing.T) {
	const desired = `spec: {zones: [a], selector: {a: x}, params: {a: x}, members: [{name: a, a: x}, {name: b}], group: {params: {}}}`
	for edit, isUpToDate := range map[string]bool{
		`size: s`:                 true,
		`params: {b: x}`:          true,
		`group: {params: {a: x}}`: true,
		`members: [{name: c}, {name: a, a: x, inner: {a: x}}, {name: b}]`: true,
		`params: {a: z}`:                        false,
		`selector: {b: x}`:                      false,
		`zones: [a, b]`:                         false,
		`group: null`:                           false,
		`members: [{name: b}, {name: a, a: x}]`: false,
		`members: [{name: a, a: z}, {name: b}]`: false,
		`members: [{name: a, a: x}]`:            false,
	} {
		t.Run(edit, func(t *testing.T) {
			h := newHistory(t, row{kind: custom, history: []step{applied(desired), recorded(desired), patchedBy("editor", "spec: {"+edit+"}"), stripped}})
			equal(t, "up to date", isUpToDate, h.decide(desired).Verdict == plan.UpToDate)
		})
	}
}
