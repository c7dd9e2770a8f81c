package podtemplate

import (
	"iter"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// resolveEnv makes the references of overridden variables resolve.
func resolveEnv(base, merged reflect.Value, slots []slot) (reflect.Value, error) {
	before := itemsOf[corev1.EnvVar](base)
	env, slots, err := keepExtended(before, itemsOf[corev1.EnvVar](merged), slots)
	if err != nil {
		return merged, err
	}
	needs := forwardNeeds(before, env, slots)
	if needs == nil && len(env) == merged.Len() {
		return merged, nil
	}
	if needs != nil {
		addBackwardNeeds(needs, env)
		env, err = orderEnv(env, needs)
	}
	return reflect.ValueOf(env), err
}

// keepExtended puts the base's variable back in front of an override that refers to
// it, as in "PATH: $(PATH):/opt". Both stay, as the first may have a valueFrom.
func keepExtended(before, env []corev1.EnvVar, slots []slot) ([]corev1.EnvVar, []slot, error) {
	overrides := func(s slot) bool { return s.overlay && s.base != none && !s.dropped }
	extends := func(i int) bool {
		if !overrides(slots[i]) || env[i].Value == before[slots[i].base].Value {
			return false
		}
		for name := range expansions(env[i].Value) {
			if name == env[i].Name {
				return true
			}
		}
		return false
	}
	needed := false
	for i := range env {
		needed = needed || extends(i)
	}
	if !needed {
		return env, slots, nil
	}

	var kept []corev1.EnvVar
	var keptSlots []slot
	isExtended := map[string]bool{} // by the overlay's first variable of each name
	for i, s := range slots {
		switch extended, seen := isExtended[env[i].Name]; {
		case !overrides(s):
		case extended:
			return nil, nil, within(keyStep("name", env[i].Name), listedTwice())
		case !seen:
			isExtended[env[i].Name] = extends(i)
			if isExtended[env[i].Name] {
				kept, keptSlots = append(kept, before[s.base]), append(keptSlots, slot{base: s.base, extended: true})
			}
		}
		kept, keptSlots = append(kept, env[i]), append(keptSlots, s)
	}
	return kept, keptSlots, nil
}

// orderEnv puts each variable after those that it needs. The kubelet expands $(X)
// only from the variables before it, and an overridden variable stays in the
// base's place, which may be ahead of X. So X moves up, with whatever it needs in
// turn. Nothing moves down, which could break a reference that the base relies on.
func orderEnv(env []corev1.EnvVar, needs [][]int) ([]corev1.EnvVar, error) {
	ordered := make([]corev1.EnvVar, 0, len(env))
	visited, placed := make([]bool, len(env)), make([]bool, len(env))
	var place func(i int) error
	place = func(i int) error {
		switch {
		case placed[i]:
			return nil
		case visited[i]:
			return within(keyStep("name", env[i].Name), problemAt(0,
				"refers to itself through another variable, which no order resolves; write the value out, or refer to its own name to extend it"))
		}
		visited[i] = true
		slices.Sort(needs[i])
		for _, j := range needs[i] {
			if err := place(j); err != nil {
				return err
			}
		}
		ordered, placed[i] = append(ordered, env[i]), true
		return nil
	}
	for i := range env {
		if err := place(i); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}

// forwardNeeds lists, for each overridden variable, the later ones that it
// refers to. It returns nil if there are none. A forward reference that the base
// already had is left alone, so that a repeated overlay moves nothing.
func forwardNeeds(before, env []corev1.EnvVar, slots []slot) [][]int {
	var needs [][]int
	var first map[string]int
	for i, s := range slots {
		if !s.overlay || s.base == none {
			continue
		}
		for name := range expansions(env[i].Value) {
			if first == nil {
				first = make(map[string]int, len(env))
				for j := len(env) - 1; j >= 0; j-- {
					if !slots[j].extended {
						first[env[j].Name] = j
					}
				}
			}
			if j := first[name]; j > i && (slots[j].base == none || env[i].Value != before[s.base].Value) {
				if needs == nil {
					needs = make([][]int, len(env))
				}
				needs[i] = append(needs[i], j)
			}
		}
	}
	return needs
}

// addBackwardNeeds adds what must stay ahead of each variable for all to keep
// their values: those it refers to, and an earlier one of its name together
// with that one's other readers.
func addBackwardNeeds(needs [][]int, env []corev1.EnvVar) {
	latest := make(map[string]int, len(env))
	readers := make([][]int, len(env))
	for i, v := range env {
		for name := range expansions(v.Value) {
			if j, ok := latest[name]; ok {
				needs[i], readers[j] = append(needs[i], j), append(readers[j], i)
			}
		}
		if j, ok := latest[v.Name]; ok {
			others := slices.DeleteFunc(readers[j], func(reader int) bool { return reader == i })
			needs[i] = append(append(needs[i], j), others...)
		}
		latest[v.Name] = i
	}
}

// expansions yields the X of each $(X) in value. "$$" is a literal "$".
func expansions(value string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := value; ; {
			_, rest, _ = strings.Cut(rest, "$")
			if rest == "" {
				return
			}
			opens := rest[0] == '('
			if rest = rest[1:]; !opens {
				continue
			}
			name, after, closed := strings.Cut(rest, ")")
			if !closed || !yield(name) {
				return
			}
			rest = after
		}
	}
}
