package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/oneof"
)

// Some live fields must go whoever owns them, because they conflict with what we
// want. Each function here applies one table of such rules to one struct or list.

// removeConflicting marks a node for removal, unless we want it or are to leave it alone.
func (r *removals) removeConflicting(n *tree.Node) {
	if n != nil && !r.wanted[n] && !r.ignored.Is(n) {
		r.remove[n] = true
	}
}

// displacesOurs reports whether the rules hold in what only looks like a pod. There
// nothing of other people's goes, unless they have put it in the place of ours:
// the intent is unchanged, live has a pod's exact form, and a field or item of ours is gone.
func (r *removals) displacesOurs(want, live *tree.Node) bool {
	isGone := func(counterpart *tree.Node) bool { return counterpart == nil }
	return slices.ContainsFunc(tree.Counterparts(want, live, live.Keys), isGone) && r.sameDigest() && live.FitsDecl()
}

// valueAfterApply returns what a field of live will hold after the apply, before defaults, or nil.
func (r *removals) valueAfterApply(want, live *tree.Node, name string) *tree.Node {
	if want.Get(name) != nil {
		return want.Get(name)
	}
	if r.remove[live.Get(name)] {
		return nil
	}
	return live.Get(name)
}

// removeExcludedFields applies the rules of package oneof.
func (r *removals) removeExcludedFields(want, live *tree.Node) {
	rules := oneof.Of(live.Decl.Type())
	for _, union := range rules.Unions {
		r.removeOtherVariants(union, want, live)
	}
	for _, rule := range rules.Switches {
		r.removeSwitchedOff(rule, want, live)
	}
}

// removeOtherVariants removes the variants that we do not want, such as someone's httpGet beside our probe's exec.
func (r *removals) removeOtherVariants(union oneof.Union, want, live *tree.Node) {
	isWanted := func(name string) bool { return want.Get(name) != nil }
	chosen := slices.IndexFunc(union, func(names []string) bool { return slices.ContainsFunc(names, isWanted) })
	if chosen < 0 {
		return
	}
	if live.Guessed && live.Get(union[chosen][0]) != nil {
		return // the two stand side by side, so here they do not exclude each other
	}
	for index, names := range union {
		if index == chosen {
			continue
		}
		for _, name := range names {
			r.removeConflicting(live.Get(name))
		}
	}
}

// removeSwitchedOff removes the fields that a switch such as a strategy's type no longer allows, or a switch that forbids ours.
func (r *removals) removeSwitchedOff(rule oneof.Switch, want, live *tree.Node) {
	setting := func() string {
		value := r.valueAfterApply(want, live, rule.Field)
		if value == nil {
			return rule.Default
		}
		return value.Text
	}
	// We want rollingUpdate, and someone has set `type: Recreate`. The default type allows it again.
	for sibling, allowedBy := range rule.Allows {
		isRefused := want.Get(sibling) != nil && !slices.Contains(allowedBy, setting())
		if isRefused && slices.Contains(allowedBy, rule.Default) {
			r.removeConflicting(live.Get(rule.Field))
		}
	}
	// We want `type: Recreate`, and the server once defaulted rollingUpdate.
	if setting() == live.Get(rule.Field).Value() {
		return
	}
	for sibling, allowedBy := range rule.Allows {
		if !slices.Contains(allowedBy, setting()) {
			r.removeConflicting(live.Get(sibling))
		}
	}
}

// removeStaleDefaults removes the defaults of fields that we change, such as the imagePullPolicy
// that the server derived from web:1 when the image becomes web:latest.
func (r *removals) removeStaleDefaults(want, live *tree.Node) {
	// A custom resource's pod template gets no defaults.
	if !r.intent.IsBuiltIn() || r.intent.Rules.FixedDefaults {
		return
	}
	for _, rule := range kinds.Defaults(live.Decl.Type()) {
		before, after := live.Get(rule.Driver), r.valueAfterApply(want, live, rule.Driver)
		if !r.driverChanges(before, after) {
			continue
		}
		for _, n := range rule.Field.Select(live) {
			if r.isDefault(rule, before, n) && !rule.Fits(after, n) {
				r.removeConflicting(n)
			}
		}
	}
}

func (r *removals) driverChanges(before, after *tree.Node) bool {
	if before == nil || after == nil {
		return before != after
	}
	// Spelling out a value that was defaulted can change what else is defaulted.
	// But on adoption every field is newly ours, which is no reason to roll pods.
	newlySet := r.live.hasOurApply() && r.wanted[before] && !r.live.hasOurs(before)
	return newlySet || !before.Contains(after)
}

// isDefault reports whether a value is a default, and no choice. Nobody owns a default after an apply.
// After a create or an update the sender does, so there only the value tells.
func (r *removals) isDefault(rule kinds.Default, driver, value *tree.Node) bool {
	owners := r.live.subtreeOwners(value)
	switch {
	case owners == 0:
		return true
	case owners.include(applier):
		return false
	case rule.WasDefault != nil && rule.WasDefault(value):
		return true
	}
	return rule.Fits(driver, value)
}

// removeClashingItems removes the items that are ours under another key. Ports are keyed by number,
// so when the one named http goes from 80 to 8080, two would have one name.
func (r *removals) removeClashingItems(want, live *tree.Node) {
	for _, rule := range kinds.Uniques(live.Decl.Item().Type()) {
		wanted := sets.New[string]()
		for _, item := range want.Items() {
			wanted.Insert(rule.ID(item))
		}
		for _, item := range live.Children {
			canClash := rule.EvenUnset || item.Get(rule.Names[0]) != nil
			if canClash && wanted.Has(rule.ID(item)) {
				r.removeConflicting(item)
			}
		}
	}
}
