//go:build helm

package ensure_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/workloadkit/workloadkit/ensure"
)

// helm runs the program at path on the world's namespace, with no settings of the user's.
func (w *world) helm(path string, args ...string) {
	w.t.Helper()
	command := exec.CommandContext(w.ctx, path, append(args, "--namespace", w.Namespace, "--kubeconfig", w.Cluster.Kubeconfig)...)
	command.Env = []string{"HOME=" + w.t.TempDir()}
	output, err := command.CombinedOutput()
	if err != nil {
		w.t.Fatalf("helm %v: %v\n%s", args, err, output)
	}
}

func writeChart(t *testing.T, manifest string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "templates"), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("{apiVersion: v2, name: shop, version: 1.0.0}"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "templates", "web.yaml"), []byte(manifest), 0o600))
	return dir
}

func TestMigrationOutOfAHelmRelease(t *testing.T) {
	t.Parallel()
	helm, err := exec.LookPath("helm")
	must(t, err)
	const (
		plain = `{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {a: "1"}}`
		kept  = `{apiVersion: v1, kind: ConfigMap, metadata: {name: web, annotations: {helm.sh/resource-policy: keep}}, data: {a: "1"}}`
	)
	for name, test := range map[string]struct {
		manifest                           string
		takesOver, desiresKeep             bool
		survivesUninstall, survivesUpgrade bool
	}{
		"adopted":                       {manifest: plain},
		"taken over":                    {manifest: plain, takesOver: true},
		"kept by the operator":          {manifest: plain, desiresKeep: true, survivesUpgrade: true},
		"kept by the chart":             {manifest: kept, survivesUninstall: true, survivesUpgrade: true},
		"kept, but taken over too soon": {manifest: kept, takesOver: true, survivesUninstall: true},
	} {
		for verb, survives := range map[string]bool{"uninstall": test.survivesUninstall, "upgrade": test.survivesUpgrade} {
			t.Run(name+", then "+verb, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				w.helm(helm, "install", "shop", writeChart(t, test.manifest))
				desired, opts := configMap(), []ensure.Option{ensure.Adopt()}
				if test.desiresKeep {
					desired = configMap(annotation("helm.sh/resource-policy", "keep"))
				}
				if test.takesOver {
					opts = append(opts, ensure.TakeOverFrom("helm"))
				}
				w.sync(desired)
				w.ensure(desired, ensure.Updated, opts...)

				args := []string{verb, "shop"}
				if verb == "upgrade" {
					args = append(args, writeChart(t, ""))
				}
				w.helm(helm, args...)
				equal(t, "the object exists", survives, w.live(desired) != nil)
			})
		}
	}
}
