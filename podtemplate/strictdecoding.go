package podtemplate

import (
	"slices"

	yaml "go.yaml.in/yaml/v3"
)

// This file checks how a patch is written. What it then does to the base plays
// no part, so the same checks hold with and without Merger.Strategic.

// parseTemplate parses a patch, which must be an object. It returns nil for an empty one.
func parseTemplate(patch []byte, spare []yaml.Node) (*yaml.Node, error) {
	root, err := parse(patch, spare)
	if err != nil || root == nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode {
		return nil, problemAt(root.Line,
			"is %s, but a patch is an object with metadata or spec; write it as a partial pod template", describe(root))
	}
	return root, nil
}

var plainTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!map", "!!seq"}

func checkValue(n *yaml.Node) error {
	if n.Style&yaml.TaggedStyle != 0 && !slices.Contains(plainTags, n.ShortTag()) {
		return problemAt(n.Line, "has a YAML tag; write the value out, in quotes if it starts with !")
	}
	if isBlank(n) {
		// Commenting out a block's lines leaves this, and must not wipe the base's.
		return problemAt(n.Line, "has no value; write null to remove it, indent what belongs under it, or take the line out to leave it as it is")
	}
	return nil
}

func checkMapping(n *yaml.Node) error {
	if n.Kind != yaml.MappingNode {
		return problemAt(n.Line, "is %s, but must be an object; write it as key: value pairs, with a space after each colon", describe(n))
	}
	return nil
}

func checkField(f *schemaField, e entry) error {
	if f.emptyIsSet && isBlank(e.value) {
		return problemAt(e.line, "has no value; write {} to set it with nothing in it, indent what belongs under it, or use null to remove it")
	}
	return nil
}

func checkList(n *yaml.Node) error {
	if n.Kind != yaml.SequenceNode {
		return problemAt(n.Line, `is %s, but must be a list; start each item with "- ", or put the items in [ ]`, describe(n))
	}
	return nil
}

// checkAction checks the value of a "$patch" key.
func checkAction(e entry) error {
	isKnown := e.value.Value == deleteDirective || e.value.Value == replaceDirective
	if e.value.Kind != yaml.ScalarNode || !isKnown {
		return problemAt(e.line, "must be delete or replace; leave it out to merge")
	}
	return nil
}

func emptyItem(line int) error {
	return problemAt(line, "is an empty item; take it out, or quote it if it is text")
}
