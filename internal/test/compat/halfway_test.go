package compat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// TestHalfwayWritesAreFinished puts what a release left between two writes on a real server.
func TestHalfwayWritesAreFinished(t *testing.T) {
	withoutOldUser := func(p *corev1.PodSpec) { p.SecurityContext.RunAsUser = nil }
	for name, change := range map[string]func(*corev1.PodSpec){
		"halfway-repaired":         func(*corev1.PodSpec) {},
		"halfway-taken-over":       withoutOldUser,
		"halfway-taken-over-later": func(p *corev1.PodSpec) { withoutOldUser(p); p.DNSConfig = nil },
	} {
		for _, release := range []string{"2", "3"} {
			t.Run(release+"/"+name, func(t *testing.T) {
				c, ctx := cluster.New(t).Client, t.Context()
				left := restore(t, c, release, name)
				want := left.Spec.Template.DeepCopy()
				change(&want.Spec)

				cluster.Eventually(t, func() error { return situations[name].program.run(ctx, c, name, "") })
				got := &appsv1.Deployment{}
				cluster.Must(t, c.Get(ctx, client.ObjectKeyFromObject(left), got))
				if diff := cmp.Diff(*want, got.Spec.Template); diff != "" {
					t.Errorf("the pod template (-want +got):\n%s", diff)
				}
				entries, err := yaml.Marshal(got.ManagedFields)
				cluster.Must(t, err)
				if trace := regexp.MustCompile("workloadkit-(provisional|interim)").Find(entries); trace != nil {
					t.Errorf("its managedFields still have %s", trace)
				}
			})
		}
	}
}

// restore creates a situation's owner and Deployment, with the managedFields that were stored.
func restore(t *testing.T, c client.Client, release, name string) *appsv1.Deployment {
	objects := loadSnapshot(t, filepath.Join("testdata", release, "situations", name+".yaml"))
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "owner"}}
	// The set's label depends on the namespace, so all releases share one.
	cluster.Must(t, errors.Join(
		client.IgnoreAlreadyExists(c.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})),
		c.DeleteAllOf(t.Context(), &appsv1.Deployment{}, client.InNamespace(name)),
		client.IgnoreNotFound(c.Delete(t.Context(), owner)),
		c.Create(t.Context(), owner)))

	stored, err := yaml.Marshal(objects[1])
	main := &appsv1.Deployment{}
	cluster.Must(t, errors.Join(err, yaml.Unmarshal(bytes.ReplaceAll(stored, []byte(objects[0].GetUID()), []byte(owner.UID)), main)))
	entries, err := json.Marshal(main.ManagedFields)
	main.UID, main.ResourceVersion, main.ManagedFields = "", "", nil
	cluster.Must(t, errors.Join(err, c.Create(t.Context(), main)))
	cluster.Must(t, c.Patch(t.Context(), main, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"managedFields":%s}}`, entries))))
	return main
}
