package kinds

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// foldStringData does what the server would. An applied stringData key is
// stored under data, where dropping it later would not remove it.
func foldStringData(secret *tree.Node) {
	for _, entry := range secret.Get("stringData").Items() {
		secret.Put(tree.NewString(entry.Name, base64.StdEncoding.EncodeToString([]byte(entry.Text))), "data")
	}
	secret.Delete("stringData")
}

// foldServiceAccount spells the deprecated alias as serviceAccountName, which
// the server would fill in once and prefer from then on.
func foldServiceAccount(pod *tree.Node) {
	alias := pod.Get("serviceAccount")
	if alias != nil && pod.Get("serviceAccountName") == nil {
		pod.Put(tree.NewString("serviceAccountName", alias.Text))
	}
	pod.Delete("serviceAccount")
}

// Folded returns where a kind's normalizing puts the field at path, or nil if that stays where it is.
func (k Kind) Folded(path tree.Path) tree.Path {
	for alias, name := range k.Aliases {
		folded := path.Renamed(0, alias, name)
		if folded != nil {
			return folded
		}
	}
	return path.Renamed(len(path)-1, "serviceAccount", "serviceAccountName")
}

// mergeHostAliases leaves one item per address, as an apply requires.
func mergeHostAliases(aliases *tree.Node) {
	var merged []*tree.Node
	for _, alias := range aliases.Children {
		i := slices.IndexFunc(merged, func(other *tree.Node) bool { return tree.Equal(other.Get("ip"), alias.Get("ip")) })
		switch {
		case i < 0:
			merged = append(merged, alias)
		case merged[i].Get("hostnames") == nil:
			merged[i] = alias
		default:
			names := merged[i].Get("hostnames")
			names.Children = append(names.Children, alias.Get("hostnames").Items()...)
		}
	}
	aliases.Children = merged
}

// resolveDuplicateEnv leaves one variable of each name, as an apply requires,
// with the values that the container would have seen. The last one wins, but
// variables in between can refer to an earlier one as $(NAME).
func resolveDuplicateEnv(env *tree.Node) {
	names := make([]string, 0, 64)
	for _, variable := range env.Children {
		names = append(names, variable.Get("name").Value())
	}
	slices.Sort(names)
	if len(slices.Compact(names)) == len(env.Children) {
		return
	}
	last := make(map[string]int, len(env.Children))
	for i, variable := range env.Children {
		last[variable.Get("name").Value()] = i
	}
	var resolved []*tree.Node
	for i, variable := range env.Children {
		name := variable.Get("name").Value()
		if last[name] == i {
			resolved = append(resolved, variable)
			continue
		}
		later := env.Children[i+1:]
		readers := later[:1+slices.IndexFunc(later, func(v *tree.Node) bool { return v.Get("name").Value() == name })]
		value := variable.Get("value").Value()
		if variable.Get("valueFrom") == nil && !strings.Contains(value, "$") {
			substitute(readers, name, value)
			continue
		}
		// Only the kubelet can tell this value, so it stays under another name.
		alias := name
		for taken := true; taken; _, taken = last[alias] {
			alias += "_SHADOWED"
		}
		if substitute(readers, name, "$("+alias+")") {
			last[alias] = i
			variable.Put(tree.NewString("name", alias))
			resolved = append(resolved, variable)
		}
	}
	env.Children = resolved
}

// substitute replaces $(name) in the variables' values, and reports whether there was any.
func substitute(variables []*tree.Node, name, replacement string) (found bool) {
	replacer := strings.NewReplacer("$$", "$$", "$("+name+")", replacement) // $$ is an escaped $
	for _, variable := range variables {
		value := variable.Get("value")
		replaced := replacer.Replace(value.Value())
		if replaced != value.Value() {
			value.Text, found = replaced, true
			if replaced == "" {
				variable.Delete("value")
			}
		}
	}
	return found
}
