package kinds

import (
	"fmt"
	"slices"
	"strings"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// maxResolvedEnv bounds the text that resolving one container's env may write.
// `A=$(A)$(A)`, repeated forty times, would come to a terabyte. etcd stores less than this.
const maxResolvedEnv = 4 << 20

// resolveDuplicateEnv leaves one variable of each name, as an apply requires,
// with the values that the container would have seen. The last one wins, but
// variables in between can refer to an earlier one as $(NAME).
func resolveDuplicateEnv(env *tree.Node) error {
	r := envResolver{variables: env.Children, budget: maxResolvedEnv}
	if !r.findRepeats() {
		return nil
	}
	var resolved []*tree.Node
	for i, variable := range r.variables {
		stays, err := r.resolve(i)
		if err != nil {
			return err
		}
		if stays {
			resolved = append(resolved, variable)
		}
	}
	env.Children = resolved
	return nil
}

type envResolver struct {
	variables []*tree.Node
	next      []int           // for each variable, the index of the next of its name, or 0
	readers   []int           // the indexes of the variables that refer to any other
	taken     map[string]bool // the names in use
	budget    int
}

func nameOf(variable *tree.Node) string { return variable.Get("name").Value() }

// findRepeats reports whether there are any. Variables without a name are the server's to refuse.
func (r *envResolver) findRepeats() bool {
	names := make([]string, 0, 64)
	for _, variable := range r.variables {
		names = append(names, nameOf(variable))
	}
	slices.Sort(names)
	if slices.Contains(names, "") || len(slices.Compact(names)) == len(r.variables) {
		return false
	}
	r.next, r.taken = make([]int, len(r.variables)), map[string]bool{}
	following := map[string]int{}
	for i, variable := range slices.Backward(r.variables) {
		name := nameOf(variable)
		r.next[i], following[name], r.taken[name] = following[name], i, true
	}
	for i, variable := range r.variables {
		if strings.Contains(variable.Get("value").Value(), "$(") {
			r.readers = append(r.readers, i)
		}
	}
	return true
}

// resolve reports whether variable i stays in the list.
func (r *envResolver) resolve(i int) (bool, error) {
	if r.next[i] == 0 {
		return true, nil
	}
	variable, successor := r.variables[i], r.variables[r.next[i]]
	name := nameOf(variable)
	if isOptional(successor) && !tree.Equal(variable, successor) {
		// The kubelet skips an optional key that is absent, and so keeps the earlier value.
		return false, fmt.Errorf("env var %s is set twice, the second time from an optional key, and an apply cannot "+
			"keep the first as its fallback; set it once, or put the default into an envFrom source, which env overrides", name)
	}

	first, _ := slices.BinarySearch(r.readers, i+1)
	end, _ := slices.BinarySearch(r.readers, r.next[i]+1)
	readers := r.readers[first:end]
	value := variable.Get("value").Value()
	if variable.Get("valueFrom") == nil && !strings.Contains(value, "$") {
		_, err := r.substitute(readers, name, value)
		return false, err
	}
	// Only the kubelet can tell this value, so it stays under another name.
	alias := name
	for r.taken[alias] {
		alias += "_SHADOWED"
		if err := r.spend(name, len(alias)); err != nil {
			return false, err
		}
	}
	isRead, err := r.substitute(readers, name, "$("+alias+")")
	if isRead {
		r.taken[alias] = true
		variable.Put(tree.NewString("name", alias))
	}
	return isRead, err
}

func isOptional(variable *tree.Node) bool {
	return slices.ContainsFunc(variable.Get("valueFrom").Items(), func(source *tree.Node) bool {
		return source.Get("optional").Value() == "true"
	})
}

// substitute replaces $(name) in the readers' values, and reports whether there was any.
func (r *envResolver) substitute(readers []int, name, replacement string) (found bool, err error) {
	reference := "$(" + name + ")"
	for _, index := range readers {
		reader := r.variables[index]
		value := reader.Get("value")
		uses := strings.Count(value.Value(), reference)
		if uses == 0 {
			continue
		}
		if err := r.spend(name, len(value.Text)+uses*len(replacement)); err != nil {
			return false, err
		}
		replaced := strings.NewReplacer("$$", "$$", reference, replacement).Replace(value.Text) // $$ is an escaped $
		found = found || replaced != value.Text
		value.Text = replaced
		if replaced == "" {
			reader.Delete("value")
		}
	}
	return found, nil
}

func (r *envResolver) spend(name string, bytes int) error {
	r.budget -= bytes
	if r.budget < 0 {
		return fmt.Errorf("env var %s is set again and again from its earlier values, which comes to more than %d MiB; set it once", name, maxResolvedEnv>>20)
	}
	return nil
}
