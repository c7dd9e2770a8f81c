package ensure_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/google/go-cmp/cmp"
	admissionreviewv1 "k8s.io/api/admission/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// TestNothingIsLostOnAHostileCluster reconciles one object, with Recreate and Prune
// armed, among webhooks, policies, restores, bad caches and crashes. After every step
// the object is as desired, and nothing was replaced or restarted that the change did not call for.
func TestNothingIsLostOnAHostileCluster(t *testing.T) {
	t.Parallel()
	victims := victims(t)
	for index, victim := range victims {
		t.Run(victim.kind, func(t *testing.T) {
			t.Parallel()
			steps := *transitions / len(victims)
			for n := 0; n*stepsPerSiege < steps; n++ {
				t.Run(fmt.Sprint(n), func(t *testing.T) {
					s := newSiege(t, victim, rand.New(rand.NewPCG(*seed, uint64(n*len(victims)+index))))
					defer func() {
						if t.Failed() {
							t.Log(strings.Join(s.log, "\n"))
						}
					}()
					s.run(min(stepsPerSiege, steps-n*stepsPerSiege))
				})
			}
		})
	}
}

const (
	stepsPerSiege    = 25
	protectedMessage = "it is protected from deletion"
)

// A siege is one history of a victim, in a namespace of its own.
type siege struct {
	*world
	victim
	random *rand.Rand
	log    []string

	crd                  *apiextensionsv1.CustomResourceDefinition // of a custom resource
	cacheFault           cacheFault
	choices              []int // for each setting, the index of its current form
	frozen               bool
	protected            atomic.Bool // a webhook refuses its deletion
	rewritesOnlyOnCreate bool
	saidRestarts         bool
	versions             []client.Object // that a lagging cache may still show
}

func (s *siege) note(format string, args ...any) { s.log = append(s.log, fmt.Sprintf(format, args...)) }

func newSiege(t *testing.T, victim victim, random *rand.Rand) *siege {
	env := cluster.New
	if victim.kind == "Service" && random.IntN(2) == 0 {
		env = cluster.NewSingleStack
	}
	s := &siege{world: newWorldIn(t, env(t), cache.Options{}), victim: victim, random: random, choices: make([]int, len(victim.settings))}
	if isUnstructured := reflect.TypeOf(s.base) == reflect.TypeFor[*unstructured.Unstructured](); isUnstructured {
		var blank *unstructured.Unstructured
		s.crd, blank = s.privateCRD()
		s.base = with(s.base, func(o client.Object) { o.GetObjectKind().SetGroupVersionKind(blank.GroupVersionKind()) })
		cluster.Eventually(t, func() error { return s.admin.Create(s.ctx, s.here(s.base), client.DryRunAll) })
	}
	s.freeze(s.base)
	s.awaitGone(with(s.base, named("freeze-probe")))
	s.awaitPods(0)
	must(t, s.admin.DeleteAllOf(s.ctx, &corev1.PersistentVolumeClaim{}, client.InNamespace(s.Namespace)))

	rewriteOn := [][]admissionreviewv1.Operation{nil, {"CREATE"}, {"CREATE", "UPDATE"}}[random.IntN(3)]
	s.admit(s.base, func(operation admissionreviewv1.Operation, obj client.Object) error {
		if operation == "DELETE" && s.protected.Load() {
			return errors.New(protectedMessage)
		}
		if slices.Contains(rewriteOn, operation) {
			s.rewrite(obj)
		}
		return nil
	})
	s.rewritesOnlyOnCreate = len(rewriteOn) == 1
	narrowRole := random.IntN(2) == 0
	if narrowRole {
		rules := []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"persistentvolumeclaims", "pods"}, Verbs: []string{"list"}}}
		if victim.kind == "StatefulSet" { // which is saved while it is replaced
			rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{"apps"}, Resources: []string{"controllerrevisions"}, Verbs: []string{"get", "create", "delete"}})
		}
		s.withRights(rules, s.base, s.owner)
	}
	s.cacheFault = cacheFaults[random.IntN(len(cacheFaults))]
	s.note("a webhook rewrites on %v; narrow role: %t; the cache %s", rewriteOn, narrowRole, s.cacheFault.name)
	s.restartOperator()
	return s
}

// A cacheFault is what a cache makes of an object. It returns nil to hide it.
type cacheFault struct {
	name string
	show func(s *siege, live client.Object) client.Object
}

var cacheFaults = []cacheFault{
	{"is right", func(_ *siege, live client.Object) client.Object { return live }},
	{"filters it out", func(*siege, client.Object) client.Object { return nil }},
	{"lags", func(s *siege, live client.Object) client.Object {
		if len(s.versions) == 0 {
			return live
		}
		return with(s.versions[0])
	}},
	{"strips managedFields", func(_ *siege, live client.Object) client.Object {
		live.SetManagedFields(nil)
		return live
	}},
	{"keeps only our entry, and no data", func(_ *siege, live client.Object) client.Object {
		live.SetManagedFields(slices.DeleteFunc(live.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager != manager }))
		if secret, isSecret := live.(*corev1.Secret); isSecret {
			secret.Data = nil
		}
		return live
	}},
}

// badCache reads from the server, and spoils what it has read.
type badCache struct {
	client.Client
	siege *siege
}

func (c badCache) Get(ctx context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	live := c.siege.live(c.siege.base)
	if live != nil {
		live = c.siege.cacheFault.show(c.siege, live)
	}
	return (&frozen{Client: c.siege.admin, shows: live}).Get(ctx, key, obj)
}

func (s *siege) restartOperator() {
	c := client.Client(badCache{s.reader, s})
	if s.random.IntN(3) == 0 {
		c = failsOnce(c, apierrors.NewServiceUnavailable("discovery"))
	}
	s.ensurer = ensure.New(c, manager, ensure.WithAPIReader(s.reader), ensure.WithHook(func(_ context.Context, change ensure.Change) {
		s.saidRestarts = s.saidRestarts || change.Restarts
	}))
}

func (s *siege) desired() client.Object {
	obj := s.here(s.base)
	for i, setting := range s.settings {
		setting.forms[s.choices[i]](obj)
	}
	return obj
}

func (s *siege) reconcile() (ensure.Action, error) {
	set := s.set(ensure.Prune(s.list(s.base)))
	result, err := set.Object(s.ctx, s.desired(), append(s.options, ensure.Recreate())...)
	_, _, err = set.Finish(s.ctx, err)
	return result.Action, err
}

// converge reconciles until there is nothing to do, or a lasting error.
func (s *siege) converge() (lasting error) {
	cluster.Eventually(s.t, func() error {
		lagging := len(s.versions) > 0
		action, err := s.reconcile()
		s.note("  %s %v", action, err)
		if lagging {
			s.versions = s.versions[1:]
		}
		switch {
		case lagging || apierrors.IsServiceUnavailable(err):
			return errors.New("the cache or discovery is yet to recover")
		case err == nil && action != ensure.Unchanged:
			return fmt.Errorf("still %s", action)
		}
		lasting = err
		return nil
	})
	return lasting
}

func (s *siege) run(steps int) {
	must(s.t, s.converge())
	s.settle()
	for range steps {
		s.step()
	}

	// At last it is unwanted. It goes unless it is or has data, and no claim goes.
	last, claims := s.live(s.base), s.claimUIDs()
	var logged strings.Builder
	ctx := logr.NewContext(s.ctx, funcr.New(func(_, line string) { logged.WriteString(line) }, funcr.Options{}))
	cluster.Eventually(s.t, func() error {
		_, _, err := s.set(ensure.Prune(s.list(s.base)), ensure.AllowEmpty()).Finish(ctx, nil)
		if strings.Contains(logged.String(), "deleting it would delete") || s.live(s.base) == nil {
			return nil
		}
		return errors.Join(errors.New("it is not pruned yet"), err)
	})
	if s.live(s.base) == nil {
		s.claimsOutlive(last, claims)
	}
}

// settle waits until the controllers have caught up with the live object.
func (s *siege) settle() {
	if podSpecOf(s.base) == nil {
		return
	}
	s.awaitReady(s.base)
	pods, found, _ := unstructured.NestedInt64(asUnstructured(s.t, s.live(s.base)).Object, "spec", "replicas")
	if !found {
		pods = 1
	}
	s.awaitPods(int(pods))
}

func (s *siege) step() {
	s.disturb()
	before, previous := s.live(s.base), slices.Clone(s.choices)
	pods, claims := s.podUIDs(), s.claimUIDs()
	s.versions, s.saidRestarts = append(s.versions, before), false

	var effects effect
	for i, setting := range s.settings {
		if s.random.IntN(4) == 0 {
			s.choices[i] = s.random.IntN(len(setting.forms))
		}
		if s.choices[i] != previous[i] {
			s.note("%s = %d", setting.name, s.choices[i])
			effects |= setting.effect
		}
	}
	crashed := s.random.IntN(3) == 0 && s.crash()
	err := s.converge()

	var immutable *ensure.ImmutableError
	switch {
	case err == nil && effects&isRefused == 0:
	case s.frozen && strings.Contains(fmt.Sprint(err), "denied request"), // by a policy
		s.protected.Load() && effects&replaces != 0 && strings.Contains(fmt.Sprint(err), "denied the request"), // by a webhook
		effects&(isRefused|mayBeRefused) != 0 && errors.As(err, &immutable):
		// Nothing may have happened. The caller takes the change back.
		s.isStill(before)
		s.choices, effects = previous, 0
		s.thaw()
		must(s.t, s.converge())
	default:
		s.t.Fatalf("error = %v", err)
	}
	s.thaw()
	s.settle()

	if effects&replaces == 0 {
		s.isStill(before)
	}
	// A webhook that acts only on create can give a replacement another template than the one
	// that was updated. Nothing prevents that, but it must be announced, unless the process dies.
	mayRoll := s.rewritesOnlyOnCreate && effects&replaces != 0 && (s.saidRestarts || crashed)
	if now := s.podUIDs(); effects&restarts == 0 && !mayRoll && !slices.Equal(pods, now) {
		s.t.Fatalf("the pods %v have become %v", pods, now)
	}
	now := s.claimUIDs()
	if slices.ContainsFunc(claims, func(uid types.UID) bool { return !slices.Contains(now, uid) }) {
		s.t.Fatalf("of the claims %v, only %v are left", claims, now)
	}
	s.compareWithFreshCreate(before)

	if s.cacheFault.name == "is right" {
		s.requests.Take()
		_, err := s.set().Object(s.ctx, s.desired(), s.options...)
		if sent := s.requests.Take(); len(sent) > 0 || err != nil && !apierrors.IsServiceUnavailable(err) {
			s.t.Fatalf("with nothing to do, it sent %v: %v", sent, err)
		}
	}
}

// crash ends the process at a random request, before or after that has had its effect.
func (s *siege) crash() (struck bool) {
	index, afterEffect := s.random.IntN(12), s.random.IntN(2) == 0
	s.inject(fault{fatal: true}, index, afterEffect, &struck)
	_, err := s.reconcile()
	s.note("crash at request %d, after its effect: %t: %v", index, afterEffect, err)
	s.intercept = nil
	s.restartOperator()
	return struck
}

func (s *siege) disturb() {
	switch s.random.IntN(10) {
	case 0, 1:
		s.note("restart")
		s.restartOperator()
	case 2:
		s.note("freeze")
		s.annotateFreeze(`"on"`)
		s.frozen = true
	case 3:
		s.restore(s.random.IntN(2) == 0)
	case 4:
		s.upgradeCRD()
	case 5:
		s.note("protect")
		s.protected.Store(true)
	case 6:
		s.note("wipe managedFields")
		patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"managedFields":[{}]}}`))
		must(s.t, s.admin.Patch(s.ctx, s.here(s.base), patch))
		s.restartOperator()
		must(s.t, s.converge())
	}
}

func (s *siege) annotateFreeze(value string) {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"freeze":`+value+`}}}`))
	must(s.t, s.admin.Patch(s.ctx, s.here(s.base), patch, client.FieldOwner("release-team")))
}

func (s *siege) thaw() {
	s.protected.Store(false)
	if s.frozen {
		s.annotateFreeze("null")
		s.frozen = false
	}
}

// restore deletes the object and puts a backup in its place, as a backup tool does. The operator must leave that as it is.
func (s *siege) restore(withManagedFields bool) {
	s.note("restore, with managedFields: %t", withManagedFields)
	backup := s.live(s.base)
	entries := backup.GetManagedFields()
	propagation := metav1.DeletePropagationOrphan // the pods of a workload are restored with it
	if s.kind == "Job" {
		propagation = metav1.DeletePropagationForeground
	}
	must(s.t, s.admin.Delete(s.ctx, with(backup), client.PropagationPolicy(propagation)))
	s.awaitGone(backup)
	backup = with(backup, forRestore)
	must(s.t, s.admin.Create(s.ctx, backup, client.FieldOwner("backup-tool")))
	if withManagedFields {
		patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"managedFields": entries}})
		must(s.t, err)
		must(s.t, s.admin.Patch(s.ctx, backup, client.RawPatch(types.MergePatchType, patch)))
	}
	s.settle()

	pods := s.podUIDs()
	s.restartOperator()
	must(s.t, s.converge())
	s.settle()
	s.isStill(backup)
	equal(s.t, "pods after a restore", pods, s.podUIDs())
}

func forRestore(obj client.Object) {
	obj.SetUID("")
	obj.SetResourceVersion("")
	obj.SetOwnerReferences(nil)
	obj.SetManagedFields(nil)
	switch obj := obj.(type) {
	case *batchv1.Job:
		obj.Spec.Selector, obj.Spec.Template.Labels = nil, template().Labels
	case *corev1.Pod: // the server would add these again
		obj.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector.MatchExpressions = nil
	case *corev1.Service:
		if obj.Spec.ClusterIP != corev1.ClusterIPNone {
			obj.Spec.ClusterIP, obj.Spec.ClusterIPs = "", nil
		}
	}
}

// upgradeCRD adds a version, which becomes the one that is stored, and has one field more.
func (s *siege) upgradeCRD() {
	if s.crd == nil {
		return
	}
	s.note("CRD upgrade")
	versions := s.crd.Spec.Versions
	next := *versions[len(versions)-1].DeepCopy()
	versions[len(versions)-1].Storage = false
	next.Name = fmt.Sprint("v", len(versions)+1)
	next.Schema.OpenAPIV3Schema.Properties["spec"].Properties["since"+next.Name] = apiextensionsv1.JSONSchemaProps{Type: "string"}
	s.crd.Spec.Versions = append(s.crd.Spec.Versions, next)
	s.InstallCRDs(s.t, s.crd)
}

// compareWithFreshCreate leaves out what a webhook that acts only on create would add to a new value.
func (s *siege) compareWithFreshCreate(before client.Object) {
	live, fresh := s.live(s.base), with(s.desired(), named("fresh"))
	if secret, isSecret := fresh.(*corev1.Secret); isSecret {
		secret.Data["password"] = before.(*corev1.Secret).Data["password"]
	}
	must(s.t, s.admin.Create(s.ctx, fresh, client.DryRunAll))
	if diff := cmp.Diff(content(s.t, with(fresh, s.rewrite, anonymous)), content(s.t, with(live, s.rewrite, anonymous))); diff != "" {
		s.t.Fatalf("the live object is not what a create gives (-created +live):\n%s", diff)
	}
}

// anonymous removes what the cluster derives from an object's name or UID, or draws at random.
func anonymous(obj client.Object) {
	switch obj := obj.(type) {
	case *batchv1.Job:
		obj.Spec.Selector, obj.Spec.Template.Labels = nil, nil
	case *corev1.Pod:
		obj.Spec.NodeName, obj.Spec.Volumes, obj.Spec.Containers[0].VolumeMounts = "", nil, nil
	}
}
