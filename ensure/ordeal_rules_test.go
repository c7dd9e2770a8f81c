package ensure_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

// This file has what must hold in TestNothingIsLostByADatabaseOperator.

// A ledger is what an ordeal has seen.
type ledger struct {
	firstPassword []byte
	claims        map[types.UID]string

	// Since all was last at rest, any spec from firstSpec on may have been acted on.
	firstSpec int
	ownerWent bool // and took its children along

	membersCreated    int
	removed, declared sets.Set[string] // keys whose Job someone has removed, and that the user has declared done

	watched sync.Mutex // for the rest, which informers write
	jobRuns map[types.UID]*jobRun
	jobEnds map[types.UID]int // the revision at which each was deleted, or never
}

// A jobRun is a pod of the Job, from its creation to its end. Times are revisions of etcd, which all kinds share.
type jobRun struct {
	pod, key  string
	job       types.UID
	from, to  int
	succeeded bool
}

const never = math.MaxInt

func (o *ordeal) openLedger() {
	o.claims, o.jobRuns, o.jobEnds = map[types.UID]string{}, map[types.UID]*jobRun{}, map[types.UID]int{}
	o.removed, o.declared = sets.New[string](), sets.New[string]()
	o.follow(job(), func(j client.Object, revision int, isGone bool) {
		if !isGone && j.GetDeletionTimestamp() == nil {
			o.jobEnds[j.GetUID()] = never
		} else if end, isKnown := o.jobEnds[j.GetUID()]; !isKnown || end == never {
			o.jobEnds[j.GetUID()] = revision
		}
	})
	o.follow(barePod(), func(obj client.Object, revision int, isGone bool) {
		pod := obj.(*corev1.Pod)
		if pod.Labels[runLabel] == "" {
			return
		}
		run := o.jobRuns[pod.UID]
		if run == nil {
			run = &jobRun{pod: pod.Name, key: pod.Labels[runLabel], job: types.UID(pod.Labels[batchv1.ControllerUidLabel]), from: revision, to: never}
			o.jobRuns[pod.UID] = run
		}
		run.succeeded = pod.Status.Phase == corev1.PodSucceeded
		if isGone || run.succeeded || pod.Status.Phase == corev1.PodFailed {
			run.to = min(run.to, revision)
		}
	})
}

func (o *ordeal) follow(kind client.Object, see func(obj client.Object, revision int, isGone bool)) {
	handle := func(event any, isGone bool) {
		if missed, isMissed := event.(toolscache.DeletedFinalStateUnknown); isMissed {
			event = missed.Obj
		}
		obj := event.(client.Object)
		revision, _ := strconv.Atoi(obj.GetResourceVersion())
		o.watched.Lock()
		defer o.watched.Unlock()
		see(obj, revision, isGone)
	}
	informer, err := o.cache.GetInformer(o.ctx, kind)
	must(o.t, err)
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { handle(obj, false) },
		UpdateFunc: func(_, obj any) { handle(obj, false) },
		DeleteFunc: func(obj any) { handle(obj, true) },
	})
	must(o.t, err)
}

func listIn[L client.ObjectList](o *ordeal, from client.Reader, list L) L {
	must(o.t, from.List(o.ctx, list, client.InNamespace(o.Namespace)))
	return list
}

func (o *ordeal) pods(from client.Reader) []corev1.Pod {
	return listIn(o, from, &corev1.PodList{}).Items
}

func (o *ordeal) namesOf(list client.ObjectList, opts ...client.ListOption) (names []string) {
	must(o.t, o.admin.List(o.ctx, list, opts...))
	must(o.t, meta.EachListItem(list, func(obj runtime.Object) error {
		names = append(names, obj.(client.Object).GetName())
		return nil
	}))
	return names
}

func (o *ordeal) roles() []string { return o.namesOf(&rbacv1.ClusterRoleList{}, o.roleLabels()) }

func (o *ordeal) checkPassword(secret *corev1.Secret) {
	if o.firstPassword == nil {
		o.firstPassword = secret.Data["password"]
	}
	if len(o.firstPassword) == 0 || !bytes.Equal(o.firstPassword, secret.Data["password"]) {
		o.t.Fatal("the password has changed")
	}
}

// checkData fails if the password has changed, or a claim has gone against its policy.
func (o *ordeal) checkData() {
	if secret, exists := o.live(secret()).(*corev1.Secret); exists {
		o.checkPassword(secret)
	}
	gone := maps.Clone(o.claims)
	for _, claim := range listIn(o, o.admin, &corev1.PersistentVolumeClaimList{}).Items {
		if claim.DeletionTimestamp == nil {
			o.claims[claim.UID] = claim.Name
			delete(gone, claim.UID)
		} else {
			gone[claim.UID] = claim.Name
		}
	}
	for uid, name := range gone {
		if !o.mayGo(name) {
			o.t.Fatalf("claim %s is lost", name)
		}
		if o.claims[uid] != "" {
			o.note("claim %s goes by its policy", name)
		}
		delete(o.claims, uid)
	}
}

func (o *ordeal) mayGo(claim string) bool {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(claim, "data-web-"))
	must(o.t, err)
	recent := o.specs[o.firstSpec:]
	wasIdle := slices.ContainsFunc(recent, func(s dbSpec) bool { return ordinal >= s.replicas })
	if wasIdle && slices.ContainsFunc(recent, func(s dbSpec) bool { return s.whenScaled }) {
		return true
	}
	if wasIdle { // Kubernetes leaves an idle claim the reference of an earlier policy
		recent = o.specs
	}
	return o.ownerWent && slices.ContainsFunc(recent, func(s dbSpec) bool { return s.whenDeleted })
}

// beforeWrite returns a check for when the request has succeeded.
func (p *process) beforeWrite(request string) func(code int) {
	kind, name, _ := strings.Cut(request, "/")
	if kind == "DELETE jobs" && p.began.spec.hibernates {
		p.noteRemovalOfJob()
	}
	return func(code int) {
		switch {
		case kind == "DELETE configmaps":
			p.checkUnused(name)
		case kind == "DELETE deployments" && !p.began.spec.hibernates:
			p.checkSuccessor(name)
		case strings.HasSuffix(kind, " statefulsets") && code == http.StatusCreated:
			p.membersCreated++
		}
	}
}

// checkUnused leaves out pods that came during the reconcile, as from a process that is behind.
func (p *process) checkUnused(configMap string) {
	for _, pod := range p.pods(p.admin) {
		from := pod.Spec.Containers[0].EnvFrom
		if len(from) > 0 && from[0].ConfigMapRef.Name == configMap && pod.DeletionTimestamp == nil && p.began.pods.Has(pod.UID) {
			p.t.Fatalf("%s is pruned, although pod %s needs it", configMap, pod.Name)
		}
	}
}

func (p *process) checkSuccessor(proxy string) {
	serves := func(d appsv1.Deployment) bool { return d.Name > proxy && d.Status.AvailableReplicas > 0 }
	mayBeGone := p.ownerWent || slices.ContainsFunc(p.specs[p.firstSpec:], func(s dbSpec) bool { return s.hibernates })
	isFit := p.began.spec.proxyName() > proxy && p.began.spec.proxyTag != "typo"
	if !isFit || !mayBeGone && !slices.ContainsFunc(listIn(p.ordeal, p.admin, &appsv1.DeploymentList{}).Items, serves) {
		p.t.Fatalf("%s is pruned before its successor is ready", proxy)
	}
}

// noteRemovalOfJob allows the outcome of the live Job's key to be unknown.
func (o *ordeal) noteRemovalOfJob() {
	if live := o.liveJob(); live != nil {
		key, _, _ := strings.Cut(live.Spec.Template.Labels[runLabel], ".")
		o.removed.Insert(key)
	}
}

// checkRuns fails if the Job has succeeded twice for a key, or had two pods at once.
func (o *ordeal) checkRuns() {
	o.watched.Lock()
	defer o.watched.Unlock()
	runs := slices.DeleteFunc(slices.Collect(maps.Values(o.jobRuns)), func(run *jobRun) bool {
		return run.from > o.jobEnds[run.job] // a slow controller creates a pod for a Job that has gone
	})
	for i, a := range runs {
		for _, b := range runs[:i] {
			if a.key == b.key && a.succeeded && b.succeeded {
				o.t.Fatalf("the Job has succeeded twice: %+v and %+v", *a, *b)
			}
			if a.from < b.to && b.from < a.to {
				o.t.Fatalf("the Job had two pods at once: %+v and %+v", *a, *b)
			}
		}
	}
}

// differenceFromSpec returns nil if the cluster has what the spec asks for and no more, and no deletion is on its way.
func (o *ordeal) differenceFromSpec() error {
	spec, owner := o.spec(), o.live(o.db)
	set, exists := o.live(statefulSet()).(*appsv1.StatefulSet)
	if !exists || owner == nil || owner.GetDeletionTimestamp() != nil || !metav1.IsControlledBy(set, owner) {
		return errors.New("the owner or its StatefulSet is missing")
	}
	essence := func(s *appsv1.StatefulSet) []any {
		size := s.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage().String()
		return []any{s.Spec.Replicas, s.Spec.ServiceName, s.Spec.PersistentVolumeClaimRetentionPolicy, size}
	}
	wanted := spec.members(o.rolls)
	ours := []client.ListOption{client.InNamespace(o.Namespace), client.HasLabels{ensure.SetLabel}}
	want := []any{essence(wanted), []string{spec.configName()}, []string{spec.proxyName()}, []string{o.roleName(spec)}}
	got := []any{essence(set), o.namesOf(&corev1.ConfigMapList{}, ours...), o.namesOf(&appsv1.DeploymentList{}, ours...), o.roles()}
	if diff := cmp.Diff(want, got); diff != "" {
		return fmt.Errorf("(-want +got):\n%s", diff)
	}

	members := sets.New[string]()
	for _, pod := range o.pods(o.admin) {
		if from := pod.Spec.Containers[0].EnvFrom; len(from) > 0 {
			if from[0].ConfigMapRef.Name != spec.configName() || len(pod.OwnerReferences) != 1 || !metav1.IsControlledBy(&pod, set) {
				return fmt.Errorf("pod %s reads %s, and is owned by %v", pod.Name, from[0].ConfigMapRef.Name, pod.OwnerReferences)
			}
			members.Insert("data-" + pod.Name)
		}
	}
	if members.Len() != spec.replicas {
		return fmt.Errorf("there are %d members", members.Len())
	}
	size := *wanted.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage()
	for _, claim := range listIn(o, o.admin, &corev1.PersistentVolumeClaimList{}).Items {
		isDoomed := slices.ContainsFunc(claim.OwnerReferences, func(r metav1.OwnerReference) bool { return r.UID != set.UID })
		if isDoomed || claim.DeletionTimestamp != nil || members.Has(claim.Name) && claim.Status.Capacity.Storage().Cmp(size) < 0 {
			return fmt.Errorf("claim %s has %s, is owned by %v, and deleted at %v", claim.Name, claim.Status.Capacity.Storage(), claim.OwnerReferences, claim.DeletionTimestamp)
		}
	}
	return o.missingRun()
}

// missingRun returns nil once the informers have shown a success for the current key, and the end of every earlier Job.
func (o *ordeal) missingRun() error {
	key, live := o.spec().key(), o.liveJob()
	o.watched.Lock()
	defer o.watched.Unlock()
	isDone := o.declared.Has(key)
	for _, run := range o.jobRuns {
		if end, isKnown := o.jobEnds[run.job]; !isKnown || end == never && (live == nil || live.UID != run.job) {
			return fmt.Errorf("the end of the Job of pod %s is yet to be seen", run.pod)
		}
		isDone = isDone || run.succeeded && strings.HasPrefix(run.key, key+".")
	}
	if !isDone {
		return fmt.Errorf("no Job has succeeded for %s", key)
	}
	return nil
}
