package cluster

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	etcdBinary              = "etcd"
	apiServerBinary         = "kube-apiserver"
	controllerManagerBinary = "kube-controller-manager"
)

var programs = []string{etcdBinary, apiServerBinary, controllerManagerBinary}

// ErrNoBinaries says how to get the control plane's programs.
var ErrNoBinaries = errors.New("no local control plane: `make test` and `make demo` install one, " +
	"or set KUBEBUILDER_ASSETS to a directory with etcd, kube-apiserver and kube-controller-manager")

// Binaries returns the directory that holds the control plane's programs:
// KUBEBUILDER_ASSETS, or else the newest that hack/control-plane.sh installed,
// from conda-forge or from source in that order.
func Binaries() (string, error) {
	candidates := []string{os.Getenv("KUBEBUILDER_ASSETS")}
	cache := os.Getenv("XDG_CACHE_HOME")
	if home, err := os.UserHomeDir(); cache == "" && err == nil {
		cache = filepath.Join(home, ".cache")
	}
	for _, pattern := range []string{"conda-*/bin", "source-*"} {
		installed, _ := filepath.Glob(filepath.Join(cache, "workloadkit", pattern))
		slices.Reverse(installed)
		candidates = append(candidates, installed...)
	}
	for _, dir := range candidates {
		if dir != "" && complete(dir) {
			return filepath.Abs(dir)
		}
	}
	return "", ErrNoBinaries
}

func complete(dir string) bool {
	return !slices.ContainsFunc(programs, func(name string) bool {
		_, err := exec.LookPath(dir + string(filepath.Separator) + name)
		return err != nil
	})
}
