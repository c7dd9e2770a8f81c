package recipes

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func TestWhyPodsRestarted(t *testing.T) {
	o := newOperator(t)
	logRestarts(&o.config)
	o.restart()
	var why string
	o.ctx = log.IntoContext(o.ctx, funcr.NewJSON(func(line string) {
		var entry struct{ Why string }
		cluster.Must(t, json.Unmarshal([]byte(line), &entry))
		why += strings.Replace(entry.Why, o.env.Namespace, "shop", 1)
	}, funcr.Options{}))
	secret := &corev1.Secret{ObjectMeta: namedAfter(o.app)}
	cluster.Must(t, o.client.Create(o.ctx, secret))
	sync := func(ctx context.Context, children *ensure.Set, app *App) error {
		desired := deployment(app)
		if err := o.kit.Stamp(ctx, children, desired, checksum.IncludeSecret(secret.Name)); err != nil {
			return err
		}
		_, err := children.Deployment(ctx, desired)
		return err
	}
	o.expect(sync, "Created Deployment")

	page := readFile(t, pagePath)
	for _, step := range []struct {
		cause string
		do    func()
		want  string
	}{
		{
			"a new image", func() { o.patch("user", o.app, `{"spec": {"image": "web:2"}}`) },
			"Updated Deployment shop/web: spec.template.spec.containers[name=app].image",
		},
		{
			"a rotation", func() { o.patch("user", secret, `{"stringData": {"password": "new"}}`) },
			`Updated Deployment shop/web: spec.template.metadata.annotations["workloadkit/checksum"]`,
		},
		{
			"an edit by hand", func() {
				edited := live(o, deployment(o.app))
				edited.Spec.Template.Spec.Containers[0].Image, edited.ResourceVersion = "web:debug", ""
				cluster.Must(t, o.client.Update(o.ctx, edited, client.FieldOwner("kubectl-edit")))
			},
			"Repaired Deployment shop/web: spec.template.spec.containers[name=app].image (changed by kubectl-edit)",
		},
		{"kubectl rollout restart", func() {
			o.patch("kubectl-rollout", deployment(o.app), `{"spec": {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "now"}}}}}`)
		}, ""},
		{"a label on the Secret", func() { o.patch("user", secret, `{"metadata": {"labels": {"team": "a"}}}`) }, ""},
		{"a restart of the operator", o.restart, ""},
	} {
		why = ""
		step.do()
		cluster.Must(t, o.try(sync))
		equal(t, step.cause, step.want, why)
		if !strings.Contains(page, step.want) {
			t.Errorf("the page lacks %q", step.want)
		}
	}
}
