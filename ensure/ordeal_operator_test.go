package ensure_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

// This file has the operator of TestNothingIsLostByADatabaseOperator.

// A dbSpec is what the user asks for. Its counters only rise.
type dbSpec struct {
	size, serviceName, config, schema, proxy, secretType, role int

	replicas                int
	whenDeleted, whenScaled bool   // the claims are to go
	jobTag, proxyTag        string // for package node
	hibernates              bool   // only the Service is wanted

	lineage int // rises when the owner is created again, and so has no record of its Job
}

const runLabel = "run" // on the Job's pods

func (s dbSpec) key() string        { return fmt.Sprint("schema-", s.schema) }
func (s dbSpec) configName() string { return fmt.Sprint("config-", s.config) }
func (s dbSpec) proxyName() string  { return fmt.Sprintf("proxy-%03d", s.proxy) }

func (s dbSpec) members(rolls bool) *appsv1.StatefulSet {
	policy := map[bool]appsv1.PersistentVolumeClaimRetentionPolicyType{false: "Retain", true: "Delete"}
	set := database(scaled(int32(s.replicas)), claimSize(fmt.Sprint(1+s.size, "Gi")), governedBy(fmt.Sprint("web-", s.serviceName)))
	set.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
		WhenDeleted: policy[s.whenDeleted], WhenScaled: policy[s.whenScaled],
	}
	set.Spec.Template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{
		{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: s.configName()}}},
		{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: web.Name}}},
	}
	if rolls {
		strategy("OnDelete")(set)
	}
	return set
}

func (s dbSpec) migration() *batchv1.Job {
	j := job(image("migrate:" + s.jobTag))
	j.Spec.Template.Labels = map[string]string{runLabel: fmt.Sprint(s.key(), ".", s.lineage)}
	if s.schema%2 == 1 {
		ttl(0)(j)
	}
	return j
}

func (s dbSpec) proxyDeployment() *appsv1.Deployment {
	d := deployment(named(s.proxyName()), scaled(1), image("proxy:"+s.proxyTag))
	d.Spec.Selector.MatchLabels["app"], d.Spec.Template.Labels["app"] = d.Name, d.Name
	return d
}

// An earlyReturn ends a reconcile after some of its calls.
type earlyReturn struct {
	calls int
	err   error
}

// A process runs the operator. It stops before each request, so that the test decides what happens in between.
type process struct {
	*ordeal
	name    string
	client  client.Client
	ensurer *ensure.Ensurer

	// These are of the reconcile that is under way, or was the last.
	next    func() (*http.Request, bool) // nil between reconciles
	stop    func()
	yield   func(*http.Request) bool
	pending *http.Request
	began   beginning
	sent    []string
	verdict readiness.Status
	err     error
}

// A beginning is how things stood when a reconcile began.
type beginning struct {
	spec  dbSpec
	owner types.UID
	pods  sets.Set[types.UID]
}

func (o *ordeal) newProcess(name string) *process {
	p := &process{ordeal: o, name: name}
	config := cluster.Intercept(o.Config, p.send)
	var err error
	p.client, err = client.New(config, client.Options{Scheme: testScheme, Mapper: o.admin.RESTMapper(), Cache: &client.CacheOptions{Reader: o.cache}})
	must(o.t, err)
	p.ensurer = ensure.New(p.client, manager, ensure.WithAPIReader(o.Direct(o.t, config, testScheme)))
	return p
}

// isWrite is false for a dry run. A deletion says that in its body.
func isWrite(r *http.Request) bool {
	if r.Method != http.MethodDelete {
		return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun")
	}
	body, err := r.GetBody()
	utilruntime.Must(err)
	options, err := io.ReadAll(body)
	utilruntime.Must(err)
	return !bytes.Contains(options, []byte(metav1.DryRunAll))
}

// describe returns such as "DELETE jobs/web".
func (o *ordeal) describe(r *http.Request) string {
	_, path, isNamespaced := strings.Cut(r.URL.Path, "/namespaces/"+o.Namespace+"/")
	if !isNamespaced {
		_, path, _ = strings.Cut(r.URL.Path, "/v1/")
	}
	return r.Method + " " + path
}

func (p *process) send(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	if !p.yield(r) {
		return nil, errors.New("the process has died")
	}
	request := p.describe(r)
	p.sent = append(p.sent, request)
	if !isWrite(r) {
		return next.RoundTrip(r)
	}
	check := p.beforeWrite(request)
	response, err := next.RoundTrip(r)
	if err == nil {
		p.note("  %s: %s: %d", p.name, request, response.StatusCode)
		if response.StatusCode < http.StatusMultipleChoices {
			check(response.StatusCode)
		}
	}
	return response, err
}

// advance sends the pending request, or begins a reconcile. It returns false when that has ended.
func (p *process) advance() (goesOn bool) {
	if p.next == nil {
		p.next, p.stop = iter.Pull(func(yield func(*http.Request) bool) {
			p.yield = yield
			p.reconcile()
		})
	}
	if p.pending, goesOn = p.next(); !goesOn {
		p.next = nil
	}
	return goesOn
}

// finish runs the reconcile that is under way, or a new one, to its end.
func (p *process) finish() {
	for goesOn := true; goesOn; {
		goesOn = p.advance()
	}
}

func (p *process) kill() {
	if p.next != nil {
		p.stop()
	}
}

// specOf looks the spec up by the owner's image, which is all the spec that a Shop has.
func (o *ordeal) specOf(db *fixture.Shop) dbSpec {
	index, err := strconv.Atoi(db.Spec.Image)
	must(o.t, err)
	return o.specs[index]
}

func (p *process) reconcile() {
	p.reconciles.Add(1)
	last := fmt.Sprint(p.verdict.Reason, p.err)
	p.sent, p.verdict = nil, readiness.Waiting("NoVerdict", "the owner is gone")
	db := &fixture.Shop{}
	if p.err = p.client.Get(p.ctx, client.ObjectKeyFromObject(p.db), db); p.err != nil {
		return
	}
	p.began = beginning{spec: p.specOf(db), owner: db.UID, pods: sets.New[types.UID]()}
	for _, pod := range p.pods(p.cache) {
		p.began.pods.Insert(pod.UID)
	}

	children := p.ensurer.For(db, ensure.Finalizer(finalizerName), ensure.OnReport(func(s readiness.Status) { p.verdict = s }), ensure.Prune(
		&corev1.ServiceList{}, &corev1.SecretList{}, &corev1.ConfigMapList{}, &batchv1.JobList{},
		&appsv1.StatefulSetList{}, &appsv1.DeploymentList{}, &rbacv1.ClusterRoleList{},
	))
	_, p.err = children.Report(p.ctx, p.fill(children, db), &db.Status.Conditions)
	if last != fmt.Sprint(p.verdict.Reason, p.err) {
		p.note("  %s, for spec %s: %s: %s (error: %v)", p.name, db.Spec.Image, p.verdict.Reason, p.verdict.Message, p.err)
	}
}

func (p *process) fill(children *ensure.Set, db *fixture.Shop) error {
	spec := p.began.spec
	rolling := ensure.ReplaceStuckPods()
	if p.rolls {
		rolling = ensure.Roll(nil)
	}
	type call struct {
		obj  client.Object
		opts []ensure.Option
	}
	credentials := &corev1.Secret{ObjectMeta: web, Type: corev1.SecretType(fmt.Sprint("example.com/v", spec.secretType))}
	calls := []call{
		{obj: service(headless)},
		{credentials, []ensure.Option{ensure.Generate("password", ensure.Random(32)), ensure.Recreate()}},
		{spec.migration(), []ensure.Option{ensure.Once(spec.key(), &db.Status.URL)}}, // a Shop's status has no other string
		{obj: configMap(named(spec.configName()), data("a", spec.configName()))},
		{spec.members(p.rolls), []ensure.Option{ensure.GrowClaims(), ensure.Recreate(), rolling}},
		{obj: spec.proxyDeployment()},
		{obj: &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: p.roleName(spec), Labels: p.roleLabels()}}},
	}
	if spec.hibernates {
		calls = calls[:1]
	}
	early := earlyReturn{calls: -1}
	if len(p.earlyReturns) > 0 {
		early, p.earlyReturns = p.earlyReturns[0], p.earlyReturns[1:]
	}

	for i, call := range calls {
		if i == early.calls {
			p.note("  %s returns %v after %d calls", p.name, early.err, i)
			return early.err
		}
		if _, isClusterScoped := call.obj.(*rbacv1.ClusterRole); !isClusterScoped {
			call.obj.SetNamespace(p.Namespace)
		}
		result, err := children.Object(p.ctx, call.obj, call.opts...)
		if err != nil {
			return err
		}
		if secret, isSecret := result.Object.(*corev1.Secret); isSecret && result.Status.Ready() {
			p.checkPassword(secret)
		}
		if _, isJob := call.obj.(*batchv1.Job); isJob {
			if p.waitsForJob && !result.Status.Ready() {
				return nil
			}
		}
	}
	return nil
}

func (o *ordeal) roleName(spec dbSpec) string { return fmt.Sprint(o.Namespace, "-", spec.role) }

func (o *ordeal) roleLabels() client.MatchingLabels {
	return client.MatchingLabels{"namespace": o.Namespace}
}
