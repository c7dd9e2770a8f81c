package podtemplate

import (
	"fmt"
	"slices"
	"strings"
)

// checkKeys returns an error for the first key that the object s has no field for.
// A typing mistake can turn a value into a key, so the error shows only a key that
// is in quotes or resembles a field, and gives the column of any other.
func checkKeys(s *schema, list []entry) error {
	for _, e := range list {
		if s.form != objectForm || s.byName[e.key] != nil {
			continue
		}
		fix, resembles := suggest(s, e.key)
		if resembles || e.quoted || isFieldName(e.key) {
			return within(nameStep(e.key), problemAt(e.line, "is an unknown field; %s", fix))
		}
		return problemAt(e.line, "has an unknown field at column %d; %s", e.column, fix)
	}
	return nil
}

// suggest returns the likeliest fix for a field that the object s does not have,
// and whether name resembles a field.
func suggest(s *schema, name string) (fix string, resembles bool) {
	folded := strings.ToLower(strings.NewReplacer("_", "", "-", "", " ", "").Replace(name))
	var names []string
	for _, f := range s.fields {
		if strings.ToLower(f.name) == folded {
			return fmt.Sprintf("spell it %s", f.name), true
		}
		names = append(names, f.name)
	}

	var homes []string
	for _, f := range s.fields {
		inner := f.schema
		if inner.form == pointerForm || inner.form == listForm {
			inner = inner.elem
		}
		if inner.byName[name] != nil {
			homes = append(homes, f.name)
		}
	}
	switch {
	case slices.Contains([]string{"apiVersion", "kind", "template", "replicas"}, name) && (s == templateSchema() || s.byName["containers"] != nil):
		return "a patch is only the pod template, so start at the template's metadata or spec", true
	case len(homes) > 0:
		return "move it under " + strings.Join(homes, " or "), true
	}

	closest, least := "", min(3, len(folded)/2+1)
	for _, known := range names {
		if len(folded) < len(known)+least {
			if d := editDistance(folded, strings.ToLower(known)); d < least {
				closest, least = known, d
			}
		}
	}
	if closest != "" {
		return fmt.Sprintf("did you mean %s?", closest), true
	}
	slices.Sort(names)
	return "check its indentation, or use one of " + strings.Join(names, ", "), false
}

// isFieldName reports whether any object in a pod template has a field of that name.
func isFieldName(name string) bool {
	seen := map[*schema]bool{}
	var has func(s *schema) bool
	has = func(s *schema) bool {
		if s == nil || seen[s] {
			return false
		}
		seen[s] = true
		if s.byName[name] != nil || has(s.elem) {
			return true
		}
		return slices.ContainsFunc(s.fields, func(f *schemaField) bool { return has(f.schema) })
	}
	return has(templateSchema())
}

// editDistance counts the bytes to insert, delete or change to turn a into b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			changed := diagonal
			if a[i] != b[j] {
				changed++
			}
			diagonal = row[j+1]
			row[j+1] = min(changed, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
