package cluster

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func install(t *testing.T, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		script := []byte("#!/bin/sh\necho running\nexec sleep 60\n")
		if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, name), script, 0o755)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestBinaries(t *testing.T) {
	const assets, older, newer, source = "assets", "workloadkit/conda-1.29.4/bin", "workloadkit/conda-1.34.3/bin", "workloadkit/source-1.37.2"
	for _, tc := range []struct {
		name     string
		complete []string
		want     string
	}{
		{"KUBEBUILDER_ASSETS comes first", []string{assets, newer, source}, assets},
		{"then the newest from conda-forge", []string{older, newer, source}, newer},
		{"then a build from source", []string{source}, source},
		{"and otherwise there is advice", nil, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			root := t.TempDir()
			t.Setenv("XDG_CACHE_HOME", root)
			t.Setenv("KUBEBUILDER_ASSETS", filepath.Join(root, assets))
			install(t, filepath.Join(root, assets), etcdBinary, apiServerBinary) // as setup-envtest leaves it
			for _, dir := range tc.complete {
				install(t, filepath.Join(root, dir), programs...)
			}
			got, err := Binaries()
			if tc.want == "" && !errors.Is(err, ErrNoBinaries) || tc.want != "" && got != filepath.Join(root, tc.want) {
				t.Errorf("got %q and %v, want %q", got, err, tc.want)
			}
		})
	}
}

// The test runs itself as the parent that gets killed.
func TestProgramsEndWithTheirParent(t *testing.T) {
	const variable = "CLUSTER_TEST_PARENT"
	if root := os.Getenv(variable); root != "" {
		_, err := guard(filepath.Join(root, "run"), filepath.Join(root, "it's bin"))
		program := exec.Command(filepath.Join(root, "run", etcdBinary))
		program.Stdout = os.Stdout
		fmt.Println(errors.Join(err, program.Run()))
		return
	}

	root := t.TempDir()
	install(t, filepath.Join(root, "it's bin"), programs...)
	parent := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
	parent.Env = append(os.Environ(), variable+"="+root)
	pipe, err := parent.StdoutPipe()
	if err := errors.Join(err, os.Mkdir(filepath.Join(root, "run"), 0o755), parent.Start()); err != nil {
		t.Fatal(err)
	}
	output := bufio.NewReader(pipe)
	if line, _ := output.ReadString('\n'); line != "running\n" {
		t.Fatalf("the program said %q", line)
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	// The pipe stays open for as long as the program lives.
	if err := pipe.(*os.File).SetReadDeadline(time.Now().Add(30 * time.Second)); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(output); err != nil {
		t.Errorf("the program outlived its parent: %v", err)
	}
	_ = parent.Wait()
}
