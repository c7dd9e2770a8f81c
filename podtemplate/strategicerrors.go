package podtemplate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// Apimachinery's errors give no path, quote values, and vary from call to call
// if a patch has two faults. This file finds the place once a merge has failed.
// It never decides whether one does: the same item without a key is harmless in
// a list that the base lacks.

var errUnexplained = errors.New("strategic merge cannot apply it; check that each list item has its key and is given once, and check its $ directives")

// explainRefusal says why strategic merge refused a patch. written is nil for an overlay.
func explainRefusal(original, patch []byte, written *yaml.Node) error {
	var base map[string]any
	if utiljson.Unmarshal(original, &base) != nil {
		return errUnexplained
	}
	if written != nil {
		return cmp.Or(faultInObject(templateSchema(), base, written), errUnexplained)
	}
	root, err := parseJSON(patch, nil)
	if err != nil {
		return errUnexplained
	}
	fault := faultInObject(templateSchema(), base, root)
	if p := (*problemError)(nil); errors.As(fault, &p) {
		p.line = 0 // nobody has seen an overlay's JSON
	}
	return cmp.Or(fault, errUnexplained)
}

// faultInObject returns the first fault in those parts of the patch n that are merged with something in base.
func faultInObject(s *schema, base map[string]any, n *yaml.Node) error {
	list, _ := entries(n)
	if valueOf(list, directiveKey) != nil {
		return nil // the object is deleted, or taken as it is
	}
	if err := faultInRetainKeys(list); err != nil {
		return err
	}
	for _, e := range list {
		if name, isOrder := strings.CutPrefix(e.key, orderPrefix); isOrder {
			if err := faultInOrder(s, base, name, e, valueOf(list, name)); err != nil {
				return err
			}
		}
		f := s.byName[e.key]
		if f == nil || isNull(e.value) {
			continue
		}
		var err error
		switch existing := base[e.key].(type) {
		case map[string]any:
			err = faultInObject(f.pointee(), existing, e.value)
		case []any:
			if key, isMerged := mergeKey(s, f.name); isMerged {
				err = faultInList(f.schema, key, existing, e.value)
			}
		}
		if err != nil {
			return within("."+f.name, err)
		}
	}
	return nil
}

func (s *schema) pointee() *schema {
	if s.form == pointerForm {
		return s.elem
	}
	return s
}

// mergeKey returns the patchMergeKey of a list of the object s. A merged list of plain values has no key.
func mergeKey(s *schema, list string) (key string, isMerged bool) {
	_, meta, err := strategicpatch.PatchMetaFromStruct{T: s.typ}.LookupPatchMetadataForSlice(list)
	if err != nil {
		return "", false
	}
	return meta.GetPatchMergeKey(), slices.Contains(meta.GetPatchStrategies(), "merge")
}

func faultInRetainKeys(list []entry) error {
	retained := valueOf(list, retainKeysKey)
	if retained == nil {
		return nil
	}
	isRetained := map[string]bool{}
	for _, key := range retained.Content {
		isRetained[resolved(key).Value] = true
	}
	for _, e := range list {
		if !isRetained[e.key] && !isNull(e.value) && !strings.HasPrefix(e.key, "$") {
			return within(nameStep(e.key), problemAt(e.line, "is not in $retainKeys; add it there, or take it out here"))
		}
	}
	return nil
}

func faultInList(s *schema, key string, base []any, n *yaml.Node) error {
	if err := faultInItems(s, key, n); err != nil || key == "" {
		return err
	}
	isReplaced := slices.ContainsFunc(n.Content, func(item *yaml.Node) bool { return actionOf(item) == replaceDirective })
	if isReplaced {
		return nil
	}
	existing := map[string]map[string]any{}
	for i, item := range slices.Backward(base) { // of two with one key, the first is merged
		object, _ := item.(map[string]any)
		if object[key] == nil {
			return problemAt(n.Line, "item %d of the template under it has no %s; give it one there, or leave this list out", i, key)
		}
		existing[fmt.Sprint(object[key])] = object
	}
	for i, item := range n.Content {
		item = resolved(item)
		object, isKnown := existing[itemKey(item, key)]
		if !isKnown {
			continue
		}
		if err := faultInObject(s.elem, object, item); err != nil {
			return within(itemStep(s, item, i), err)
		}
	}
	return nil
}

// faultInItems finds an item that cannot be told from the others.
func faultInItems(s *schema, key string, n *yaml.Node) error {
	for i, item := range n.Content {
		item = resolved(item)
		var err error
		switch {
		case isNull(item):
			err = emptyItem(item.Line)
		case key == "" && item.Kind == yaml.MappingNode:
			err = strayDirective(item.Line)
		case key != "" && fieldOf(item, key) == nil && actionOf(item) != replaceDirective:
			err = s.keyed.keyMissing(item.Line)
		}
		if err != nil {
			return within(kube.IndexStep(i), err)
		}
	}
	return nil
}

// faultInOrder returns the first fault in the $setElementOrder for a list of the object s. items is nil if the patch lacks that list.
func faultInOrder(s *schema, base map[string]any, name string, order entry, items *yaml.Node) error {
	f, step := s.byName[name], strategicStep(order.key)
	key, _ := mergeKey(s, name)
	existing, _ := base[name].([]any)
	switch {
	case items == nil && len(existing) == 0:
		return nil
	case key == "" && f.elem.form == objectForm:
		return within(step, problemAt(order.line, "this list has no key to order by; give the whole list in its order"))
	case items == nil:
		return within(step, faultInItems(f.schema, key, order.value))
	case isNull(items), len(items.Content)+len(existing) == 0:
		return within(step, problemAt(order.line, "has no items to order; take it out"))
	}
	if err := faultInItems(f.schema, key, order.value); err != nil {
		return within(step, err)
	}
	if err := faultInItems(f.schema, key, items); err != nil {
		return within("."+name, err)
	}
	rest := order.value.Content
	if len(rest) == 0 {
		return nil // an empty order fits any list
	}
	for i, item := range items.Content {
		if actionOf(item) == replaceDirective && len(rest) == 0 {
			return within("."+name+kube.IndexStep(i), problemAt(item.Line, "cannot come last beside %s; move it to the front", order.key))
		}
		if actionOf(item) != "" {
			continue
		}
		wanted := itemKey(item, key)
		at := slices.IndexFunc(rest, func(other *yaml.Node) bool { return itemKey(other, key) == wanted })
		if at < 0 {
			return within("."+name+itemStep(f.schema, resolved(item), i), problemAt(item.Line,
				"is missing from %s, or has another place there; give the items in the same order in both", order.key))
		}
		rest = rest[at+1:]
	}
	return nil
}

// fieldOf returns the value of a list item's field, or nil if that is absent or null.
func fieldOf(item *yaml.Node, name string) *yaml.Node {
	list, _ := entries(resolved(item))
	value := valueOf(list, name)
	if value == nil || isNull(value) {
		return nil
	}
	return value
}

// itemKey returns the text of a list item's field, or the item's own if it is a plain value.
func itemKey(item *yaml.Node, field string) string {
	return cmp.Or(fieldOf(item, field), resolved(item)).Value
}

func actionOf(item *yaml.Node) string {
	if action := fieldOf(item, directiveKey); action != nil {
		return action.Value
	}
	return ""
}

func strayDirective(line int) error {
	return problemAt(line, "strategic merge takes no $patch here, nor any other directive; take it out")
}

// explainResult says why the result of a merge is no pod template. Apimachinery
// copies a new container or a replaced list with the directives that are in it,
// and among args or limits those then stand where a value belongs.
func explainResult(result []byte) error {
	root, err := parseJSON(result, nil)
	if err != nil {
		return errUnexplained
	}
	return cmp.Or(leftoverDirective(templateSchema(), root), errUnexplained)
}

func leftoverDirective(s *schema, n *yaml.Node) error {
	switch s = s.pointee(); s.form {
	case listForm:
		for i, item := range n.Content {
			if err := leftoverDirective(s.elem, item); err != nil {
				return within(itemStep(s, item, i), err)
			}
		}
	case objectForm:
		list, _ := entries(n)
		for _, e := range list {
			f := s.byName[e.key]
			if f == nil {
				continue // json.Unmarshal passes over it
			}
			if err := leftoverDirective(f.schema, e.value); err != nil {
				return within("."+f.name, err)
			}
		}
	case mapForm:
		list, _ := entries(n)
		if slices.ContainsFunc(list, func(e entry) bool { return isDirective(s, e.key) }) {
			return strayDirective(0)
		}
	case scalarForm:
		if actionOf(n) != "" {
			return strayDirective(0)
		}
	}
	return nil
}
