package docs

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEveryOptionHasAnExample(t *testing.T) {
	options := 0
	for _, dir := range []string{"ensure", "ensure/wiring", "ensure/ensuretest", "checksum", "podtemplate", "readiness"} {
		for _, function := range functionsOf(t, dir) {
			if !returnsAnOption(function.Decl) {
				continue
			}
			options++
			isRun := slices.ContainsFunc(function.Examples, func(example *doc.Example) bool { return example.Output != "" })
			if !isRun {
				t.Errorf("%s.%s has no Example with an Output", dir, function.Name)
			}
		}
	}
	if options == 0 {
		t.Error("found no option")
	}
}

func returnsAnOption(function *ast.FuncDecl) bool {
	results := function.Type.Results
	return results.NumFields() > 0 && strings.HasSuffix(types.ExprString(results.List[0].Type), "Option")
}

// functionsOf returns a package's exported functions, with their examples.
func functionsOf(t *testing.T, dir string) []*doc.Func {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(root, dir, "*.go"))
	if err != nil || len(names) == 0 {
		t.Fatalf("%s has no Go files: %v", dir, err)
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range names {
		file, err := parser.ParseFile(positions, name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	pkg, err := doc.NewFromFiles(positions, files, dir)
	if err != nil {
		t.Fatal(err)
	}
	functions := pkg.Funcs
	for _, declared := range pkg.Types {
		functions = append(functions, declared.Funcs...)
	}
	return functions
}
