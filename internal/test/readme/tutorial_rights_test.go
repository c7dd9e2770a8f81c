package readme

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

// The tutorial's reader runs the operator as an administrator, and would miss a right only once it is deployed.
func TestTutorialsMarkersGrantEveryRight(t *testing.T) {
	env := cluster.New(t)
	c, ctx := env.Direct(t, env.Config, fixture.Scheme), t.Context()
	appKind := schema.GroupVersionKind{Group: "shop.example.com", Version: "v1", Kind: "App"}
	env.InstallCRDs(t, fixture.CRD(appKind))

	files := tutorialFiles(t)
	files["cmd/main.go"] = scaffold(t, "cmd.go.txt")
	kubeconfig := newUser(t, env, c, rulesOf(t, files["internal/controller/app_controller.go"]))
	operator := startOperator(t, newModule(t, files), kubeconfig)

	key := client.ObjectKey{Namespace: env.Namespace, Name: "hello"}
	app := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"image": "web:1", "port": int64(80), "secret": key.Name}}}
	app.SetGroupVersionKind(appKind)
	app.SetNamespace(key.Namespace)
	app.SetName(key.Name)
	patch := func(obj client.Object, content string) {
		cluster.Must(t, c.Patch(ctx, obj, client.RawPatch(types.MergePatchType, []byte(content))))
	}
	awaitCondition := func(text string) {
		operator.await(t, func() error {
			cluster.Must(t, c.Get(ctx, key, app))
			return mentions(app.Object["status"], text)
		})
	}
	awaitEvent := func(text string) {
		operator.await(t, func() error {
			var events eventsv1.EventList
			cluster.Must(t, c.List(ctx, &events, client.InNamespace(key.Namespace)))
			var notes []string
			for _, event := range events.Items {
				notes = append(notes, event.Note)
			}
			return mentions(notes, text)
		})
	}

	cluster.Must(t, c.Create(ctx, app))
	awaitCondition("reason:InputMissing")

	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	cluster.Must(t, c.Create(ctx, secret))
	awaitCondition("reason:Ready")
	awaitEvent("Created Service")

	patch(secret, `{"stringData": {"PASSWORD": "second"}}`)
	awaitEvent("workloadkit/checksum")

	// Putting a reference back takes more rights than a create with one.
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	patch(deployment, `{"metadata": {"ownerReferences": null}}`)
	operator.await(t, func() error {
		cluster.Must(t, c.Get(ctx, key, deployment))
		return mentions(deployment.OwnerReferences, string(app.GetUID()))
	})

	patch(app, `{"spec": {"image": "web:typo"}}`)
	awaitCondition("cannot pull image")

	patch(app, `{"spec": {"image": "web:1", "port": null}}`)
	awaitCondition("reason:Ready")
	operator.await(t, func() error {
		if !apierrors.IsNotFound(c.Get(ctx, key, &corev1.Service{})) {
			return fmt.Errorf("the Service %s is not pruned", key)
		}
		return nil
	})
}

func mentions(value any, text string) error {
	if !strings.Contains(fmt.Sprint(value), text) {
		return fmt.Errorf("%q is not in %v", text, value)
	}
	return nil
}

var rbacMarker = regexp.MustCompile(`(?m)^// \+kubebuilder:rbac:groups=([^,]+),resources=([^,]+),verbs=([^,\s]+)$`)

// rulesOf does what controller-gen does, for the one form of marker that the tutorial uses.
func rulesOf(t *testing.T, source []byte) (rules []rbacv1.PolicyRule) {
	t.Helper()
	for _, match := range rbacMarker.FindAllStringSubmatch(string(source), -1) {
		rules = append(rules, rbacv1.PolicyRule{
			APIGroups: strings.Split(strings.Trim(match[1], `"`), ";"),
			Resources: strings.Split(match[2], ";"),
			Verbs:     strings.Split(match[3], ";"),
		})
	}
	markers := strings.Count(string(source), "kubebuilder:rbac")
	if markers == 0 || markers != len(rules) {
		t.Fatalf("%d of the tutorial's %d markers have the form %s", len(rules), markers, rbacMarker)
	}
	return rules
}

// newUser returns the path of a kubeconfig that has these rights in all namespaces, and no others.
func newUser(t *testing.T, env *cluster.Env, c client.Client, rules []rbacv1.PolicyRule) string {
	t.Helper()
	name := env.Namespace
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules}
	cluster.Must(t, c.Create(t.Context(), role))
	cluster.Must(t, c.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}},
	}))
	cluster.Eventually(t, func() error {
		first := rules[0]
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               name,
			ResourceAttributes: &authorizationv1.ResourceAttributes{Group: first.APIGroups[0], Resource: first.Resources[0], Verb: first.Verbs[0]},
		}}
		cluster.Must(t, c.Create(t.Context(), review))
		if !review.Status.Allowed {
			return fmt.Errorf("the role %s does not count yet", name)
		}
		return nil
	})

	kubeconfig, _, err := env.Cluster.AddUser(name)
	cluster.Must(t, err)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	cluster.Must(t, os.WriteFile(path, kubeconfig, 0o600))
	return path
}

// A runningOperator is the tutorial's program.
type runningOperator struct{ logPath string }

func startOperator(t *testing.T, module, kubeconfig string) runningOperator {
	t.Helper()
	runGo(t, module, "build", "-o", "shop", "./cmd")
	log, err := os.Create(filepath.Join(module, "log"))
	cluster.Must(t, err)
	cmd := exec.CommandContext(t.Context(), filepath.Join(module, "shop"))
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"KUBECONFIG=" + kubeconfig}, log, log
	cluster.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // the test's context has killed it
		cluster.Must(t, log.Close())
	})
	return runningOperator{log.Name()}
}

// complaint matches a refused request, and what wiring.New and ensure say of a missing right.
var complaint = regexp.MustCompile(`(?m)^.*(forbidden|lacks a right|lacks rights|right is missing|apiGroups).*$`)

// await fails as soon as the operator has missed a right.
func (o runningOperator) await(t *testing.T, check func() error) {
	t.Helper()
	cluster.Eventually(t, func() error {
		pending := check()
		log, err := os.ReadFile(o.logPath)
		cluster.Must(t, err)
		complaints := complaint.FindAllString(string(log), -1)
		if len(complaints) > 0 {
			t.Fatalf("the markers in docs/tutorial.md lack a right:\n%s", strings.Join(slices.Compact(complaints), "\n"))
		}
		if pending != nil {
			return fmt.Errorf("%w; the operator has logged:\n%s", pending, log)
		}
		return nil
	})
}
