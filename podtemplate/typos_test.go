package podtemplate

import (
	"strings"
	"testing"
)

const typedPatch = `metadata:
  labels:
    app: web
spec:
  containers:
  - name: app
    args: [a, b]
    env:
    - name: PW
      value: hunter2
    - name: MODE
      value: "fast"
    resources:
      limits:
        cpu: 1
  volumes:
    - name: cache
      emptyDir: {}
    - name: data
      hostPath: {path: '/data'}
`

// retyped returns typedPatch with other text in place of one line.
func retyped(line int, text string) string {
	lines := strings.Split(typedPatch, "\n")
	lines[line-1] = text
	return strings.Join(lines, "\n")
}

const (
	wantSyntax = "is not valid YAML or JSON"
	wantPair   = `is no "key: value" pair`
)

// No message may hold "hunter2", or quote a character of it. The line is
// left out where the parser gives none, or not that of the mistake.
var typos = []struct {
	name, patch, line, want string
}{
	{"an item one space short", retyped(11, "   - name: MODE"), "", wantSyntax},
	{"an item one space deep", retyped(11, "     - name: MODE"), "", wantSyntax},
	{"an item as deep as a field", retyped(11, "      - name: MODE"), "", wantSyntax},
	{"a field one space short", retyped(10, "     value: hunter2"), "", wantSyntax},
	{"a field too deep", retyped(10, "        value: hunter2"), "10", wantSyntax},
	{"a field too deep after a bracket", retyped(8, "      env:"), "", wantSyntax},
	{"a field as deep as its dash", retyped(18, "    emptyDir: {}"), "", wantSyntax},
	{"a field as deep as its parent", retyped(14, "    limits:"), "14", "move it under resources"},
	{"an indent with CRLF", strings.ReplaceAll(retyped(11, "   - name: MODE"), "\n", "\r\n"), "", wantSyntax},
	{"an indent with CR", strings.ReplaceAll(retyped(11, "   - name: MODE"), "\n", "\r"), "", wantSyntax},
	{"a tab far down", retyped(12, "\tvalue: x"), "", "tab"},

	{"an unclosed quote that a later one ends", retyped(10, `      value: "hunter2`), "", wantSyntax},
	{"an unclosed single quote", retyped(10, `      value: 'hunter2`), "", wantSyntax},
	{"an unclosed last quote", retyped(12, `      value: "hunter2`), "12", wantSyntax},
	{"an unclosed quote on line 1", "spec: \"a\n\n\n", "", wantSyntax},
	{"an unclosed quote in a list", retyped(7, `    args: [a, "hunter2]`), "", wantSyntax},
	{"an unclosed list", retyped(7, "    args: [a, b"), "", wantSyntax},
	{"an unclosed list after a comma", retyped(7, "    args: [a,"), "", wantSyntax},
	{"an unclosed object", retyped(18, "      emptyDir: {"), "18", wantSyntax},
	{"the wrong bracket", retyped(7, "    args: [a, b}"), "", wantSyntax},
	{"a bracket too many", retyped(7, "    args: [a, b]]"), "", wantSyntax},
	{"a lost comma", "spec:\n  containers: [\n    {name: a},\n    {name: b}\n    {name: c}]", "", wantSyntax},
	{"an unknown escape", retyped(12, `      value: "a\hunter2"`), "12", "unknown escape"},
	{"a colon in a value", retyped(10, "      value: a: hunter2"), "10", "quote"},
	{"an alias without an anchor", retyped(10, "      value: *hunter2"), "", "starts with *"},
	{"a control character", retyped(10, "      value: \x1bhunter2"), "", "control character"},
	{"text after a value in JSON", "{\"spec\": {\n\"hostname\": \"a\"hunter2}}", "", wantSyntax},

	{"the only item", "spec:\n  containers:\n  -name: app", "3", "unknown field"},
	{"the only item, indented", "spec:\n  containers:\n    -name: app", "3", "must be a list"},
	{"the first item", retyped(6, "  -name: app"), "", wantSyntax},
	{"a later item", retyped(11, "    -name: MODE"), "", wantSyntax},
	{"a later item, indented", retyped(19, "    -name: data"), "", wantSyntax},
	{"an argument", retyped(7, "    args:\n    -hunter2"), "8", wantSyntax},
	{"an argument, indented", retyped(7, "    args:\n      -hunter2"), "8", "must be a list"},

	{"a bare emptyDir", retyped(18, "      emptyDir:"), "18", "write {}"},
	{"a bare emptyDir in braces", volume("emptyDir:"), "1", "write {}"},
	{"a bare selector", "spec:\n  topologySpreadConstraints:\n  - topologyKey: a\n    labelSelector:", "4", "write {}"},
	{"a bare field where {} says nothing", "spec:\n  affinity:", "2", "write null"},

	{"no space in braces", vars("{name: PW, value:hunter2}"), "1", wantPair},
	{"no space before a quote", vars(`{name: PW, value:"hunter2"}`), "1", wantPair},
	{"no space before a path", volume("hostPath: {path:/hunter2}"), "1", wantPair},
	{"no space in a block", retyped(10, "      value:hunter2"), "10", wantSyntax},
	{"no space in an item's first field", retyped(9, "    - name:hunter2"), "", wantSyntax},
	{"no space in the only label", retyped(3, "    app:hunter2"), "3", "must be an object"},
	{"no space in a label in braces", "metadata: {labels: {app:hunter2}}", "1", wantPair},
	{"no space in a directive", vars("{name: PW, $patch:hunter2}"), "1", wantPair},
	{"no space, twice", vars("{value:hunter2, value:hunter2}"), "1", wantPair},
	{"no space, and a colon in the value", retyped(10, "      value:hunter2: x"), "10", "unknown field"},
	{"an equals sign in braces", vars("{name: PW, value=hunter2}"), "1", "key: value"},
	{"an equals sign in a block", retyped(10, "      value=hunter2"), "10", wantSyntax},
	{"an equals sign in an annotation", "metadata: {annotations: {token=hunter2}}", "1", "key: value"},
	{"an equals sign and a colon", "metadata:\n  annotations:\n    token=hunter2: 1", "3", "must be a string"},
	{"no colon in braces", vars("{name: PW, value hunter2}"), "1", "key: value"},
	{"no colon in a block", retyped(10, "      value hunter2"), "10", wantSyntax},
	{"a comma in a value", vars("{name: PW, value: a,hunter2}"), "1", "quote"},
	{"a comma in a label", "metadata: {labels: {a: b,hunter2}}", "1", "quote"},
	{"a comma and a dollar sign", vars("{name: PW, value: a,$hunter2}"), "1", "quote"},
	{"a comma, twice", "metadata: {labels: {a: b,hunter2,hunter2}}", "1", "quote"},
	{"a value that starts with a question mark", "metadata:\n  labels:\n    ? hunter2\n", "3", "key: value"},
	{"a text that is not indented", retyped(10, "      value: |\n      hunter2: x"), "11", "unknown field"},
	{"a value in a list key", vars("{name: PW=hunter2, value: 1}"), "1", "must be a string"},
	{"a field run into a list key", vars("{name: PW value:hunter2, valueFrom: 1}"), "1", "must be an object"},
	{"a value under an empty key", app(`envFrom: [{"": hunter2}]`), "1", "unknown field"},
	{"a value in a container's name", pod("containers: [{name: a PW=hunter2}]"), "", "needs an image"},
}

func TestPatchRefusesTypos(t *testing.T) {
	base := template(t, app(""))
	if _, err := trusting.Patch(base, []byte(typedPatch)); err != nil {
		t.Fatal(err)
	}
	for _, tt := range typos {
		t.Run(tt.name, func(t *testing.T) {
			_, err := trusting.Patch(base, []byte(tt.patch))
			if err == nil {
				t.Fatal("got no error")
			}
			got := strings.ReplaceAll(err.Error(), "):", ":")
			if tt.line != "" && !strings.Contains(got, "line "+tt.line+":") {
				t.Errorf("got %q, want line %s", err, tt.line)
			}
			if !strings.Contains(got, tt.want) {
				t.Errorf("got %q, want %q", err, tt.want)
			}
			if strings.Contains(got, "hunter2") || strings.Contains(got, "'h'") {
				t.Errorf("the error shows a value: %v", err)
			}
		})
	}
}

// Every slip of one key, anywhere in a patch.
func TestNoSlipShowsAValue(t *testing.T) {
	const patch = `metadata:
  labels: {a: hunter2, b: "hunter2"}
  annotations:
    a: hunter2
    b: |
      hunter2
spec:
  containers:
  - name: app
    args:
    - hunter2
    env:
    - name: A
      value: hunter2
    - {name: B, value: hunter2}
    - {value: 'hunter2', name: C}
`
	base := template(t, app(""))
	for at := range len(patch) {
		for _, typed := range append(strings.Split(" \t\n:=,;-\"'[]{}$*&!?|#", ""), "") {
			for _, rest := range []string{patch[at:], patch[at+1:]} {
				slipped := patch[:at] + typed + rest
				for _, m := range []Merger{{}, trusting, strategic} {
					if _, err := m.Patch(base, []byte(slipped)); err != nil && strings.Contains(err.Error(), "nter2") {
						t.Errorf("%+v: got %q for:\n%s", m, err, slipped)
					}
				}
			}
		}
	}
}
