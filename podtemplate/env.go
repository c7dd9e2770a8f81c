package podtemplate

import (
	"iter"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// orderEnv makes the references of overridden variables resolve. The kubelet
// expands $(X) only from the variables before it, and an overridden variable
// stays in the base's place, which may be ahead of X. So X moves up, with
// whatever it needs in turn. Nothing moves down, which could break a reference
// that the base relies on.
func orderEnv(base, merged reflect.Value, slots []slot) reflect.Value {
	before, env := itemsOf[corev1.EnvVar](base), itemsOf[corev1.EnvVar](merged)
	needs := forwardNeeds(before, env, slots)
	if needs == nil {
		return merged
	}
	addBackwardNeeds(needs, env)

	ordered := make([]corev1.EnvVar, 0, len(env))
	visited := make([]bool, len(env))
	var place func(i int)
	place = func(i int) {
		if visited[i] { // already placed, or part of a cycle, which no order resolves
			return
		}
		visited[i] = true
		slices.Sort(needs[i])
		for _, j := range needs[i] {
			place(j)
		}
		ordered = append(ordered, env[i])
	}
	for i := range env {
		place(i)
	}
	return reflect.ValueOf(ordered)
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
					first[env[j].Name] = j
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
// with that one's readers.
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
			needs[i] = append(append(needs[i], j), readers[j]...)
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
