package ensure_test

import (
	"errors"
	"net/http"
	"sync"
	"testing"

	admissionreviewv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

// isLastWrite is true of an apply, and of the patch that records our entry.
func isLastWrite(r *http.Request) bool {
	return r.Method == http.MethodPatch && r.URL.Query().Get("fieldManager") == manager && !r.URL.Query().Has("dryRun")
}

// interruptions make a call decide again between its two writes.
var interruptions = map[string]func(w *world, desired client.Object, opts ...ensure.Option){
	"undisturbed": func(*world, client.Object, ...ensure.Option) {},
	"the process dies": func(w *world, desired client.Object, opts ...ensure.Option) {
		w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if isLastWrite(r) {
				return nil, errors.New("the process has died")
			}
			return next.RoundTrip(r)
		}
		_, err := w.try(desired, opts...)
		mentions(w.t, err, "the process has died")
		w.intercept = nil
		w.sync(desired)
		w.restart()
	},
	"the status changes": func(w *world, desired client.Object, _ ...ensure.Option) {
		writeStatus := sync.OnceFunc(func() {
			status := client.RawPatch(types.MergePatchType, []byte(`{"status":{"conditions":[{"type":"Seen","status":"True"}]}}`))
			must(w.t, w.admin.Status().Patch(w.ctx, w.here(desired), status))
		})
		w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if isLastWrite(r) {
				writeStatus()
			}
			return next.RoundTrip(r)
		}
	},
	"the object is busy": func(w *world, desired client.Object, _ ...ensure.Option) { w.makeBusy(desired, nil) },
	"the process dies after the interim write": func(w *world, desired client.Object, opts ...ensure.Option) {
		w.makeBusy(desired, nil)
		w.dieOnTheWayTo(desired, opts...)
	},
}

// What the first of two writes leaves must not look as if we had dropped a struct that others have fields in.
func TestInterruptedPatchSparesOthersFields(t *testing.T) {
	t.Parallel()
	user := podSecurity(func(s *corev1.PodSecurityContext) { s.RunAsUser = ptr.To[int64](1000) })
	group := podSecurity(func(s *corev1.PodSecurityContext) { s.FSGroup = ptr.To[int64](999) })
	execProbe := probe(corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}})
	applyExecProbe := func(w *world) {
		body := `{"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "web"},
			"spec": {"template": {"spec": {"containers": [{"name": "app", "livenessProbe": {"exec": {"command": ["true"]}}}]}}}}`
		must(w.t, w.admin.Patch(w.ctx, w.here(statefulSet()), client.RawPatch(types.ApplyPatchType, []byte(body)), client.FieldOwner("platform")))
	}
	httpProbe := func(path string, port int32) change {
		return probe(corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(port)}})
	}
	nonRoot := security(&corev1.SecurityContext{RunAsNonRoot: ptr.To(true)})
	nonRootSidecar := all(container("sidecar"), pod(func(p *corev1.PodSpec) {
		p.Containers[1].SecurityContext = &corev1.SecurityContext{RunAsNonRoot: ptr.To(true)}
	}))
	maxSurge := on(func(d *appsv1.Deployment) {
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: ptr.To(intstr.FromInt32(7))}
	})
	tuneAfterInterimWrite := func(w *world) {
		w.ensure(deployment(strategy("Recreate")), ensure.Created)
		w.makeBusy(deployment(), nil)
		w.dieOnTheWayTo(deployment())
		w.edit(editor, deployment(), maxSurge)
	}
	takeOver := []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator)}
	for name, tc := range map[string]struct {
		history func(*world)
		desired client.Object
		opts    []ensure.Option
		stays   change
	}{
		"an fsGroup in the old operator's securityContext": {
			history: func(w *world) {
				w.createAs(oldOperator, statefulSet(user), nil)
				w.edit(editor, statefulSet(), group)
			},
			desired: statefulSet(), opts: takeOver, stays: group,
		},
		"the same after an adoption, and beside a change": {
			history: func(w *world) {
				w.createAs(oldOperator, statefulSet(user), nil)
				w.edit(editor, statefulSet(), group)
				w.ensure(statefulSet(), ensure.Updated, ensure.Adopt())
			},
			desired: statefulSet(image("web:2")), opts: takeOver, stays: group,
		},
		"a probe that the old operator has tuned": {
			history: func(w *world) {
				w.createAs(oldOperator, statefulSet(), nil)
				w.edit(editor, statefulSet(), probe(byHTTP))
				w.edit(oldOperator, statefulSet(), tuneProbe)
			},
			desired: statefulSet(), opts: takeOver, stays: probe(byHTTP),
		},
		"an applied probe that the old operator has tuned": {
			history: func(w *world) {
				w.createAs(oldOperator, statefulSet(), nil)
				applyExecProbe(w)
				w.edit(oldOperator, statefulSet(), tuneProbe)
			},
			desired: statefulSet(), opts: takeOver, stays: execProbe,
		},
		"a handler in the old operator's probe": {
			history: func(w *world) {
				w.createAs(oldOperator, statefulSet(probe(byHTTP)), nil)
				w.edit(editor, statefulSet(), execProbe)
			},
			desired: statefulSet(), opts: takeOver, stays: execProbe,
		},
		"a handler that the old operator has set too": {
			history: func(w *world) {
				w.createAs(oldOperator, statefulSet(execProbe, tuneProbe), nil)
				applyExecProbe(w)
			},
			desired: statefulSet(), opts: takeOver, stays: execProbe,
		},
		"a handler whose path the old operator has tuned": {
			history: func(w *world) {
				w.createAs(oldOperator, statefulSet(), nil)
				w.edit(editor, statefulSet(), httpProbe("", 80))
				w.edit(oldOperator, statefulSet(), httpProbe("/health", 80))
			},
			desired: statefulSet(), opts: takeOver, stays: httpProbe("", 80),
		},
		"but not half of the old operator's handler, which would ask for another path": {
			history: func(w *world) {
				w.createAs(oldOperator, statefulSet(httpProbe("/health", 80)), nil)
				w.edit(editor, statefulSet(), httpProbe("/health", 81))
			},
			desired: statefulSet(), opts: takeOver, stays: all(),
		},
		"a webhook's field beside the old operator's": {
			history: func(w *world) {
				w.webhookOn(admissionreviewv1.Create, statefulSet(), func(obj client.Object) error { nonRoot(obj); return nil })
				w.createAs(oldOperator, statefulSet(), nil)
				w.edit(oldOperator, statefulSet(), app(func(c *corev1.Container) { c.SecurityContext.RunAsUser = ptr.To[int64](1000) }))
			},
			desired: statefulSet(), opts: takeOver, stays: nonRoot,
		},
		"the same in a webhook's sidecar": {
			history: func(w *world) {
				w.webhookOn(admissionreviewv1.Create, statefulSet(), func(obj client.Object) error { nonRootSidecar(obj); return nil })
				w.createAs(oldOperator, statefulSet(), nil)
				w.edit(oldOperator, statefulSet(), pod(func(p *corev1.PodSpec) { p.Containers[1].SecurityContext.RunAsUser = ptr.To[int64](1000) }))
			},
			desired: statefulSet(), opts: takeOver, stays: all(), // a fresh create gets it too
		},
		"a rollback from before the adoption": {
			history: func(w *world) {
				w.createAs(oldOperator, statefulSet(env("OLD", "1")), nil)
				w.edit("kubectl", statefulSet(), container("sidecar"))
				w.awaitTheNextSecond()
			},
			desired: statefulSet(), opts: takeOver, stays: container("sidecar"),
		},
		"a sidecar that a backup tool has restored": {
			history: func(w *world) {
				w.ensure(statefulSet(), ensure.Created)
				w.edit(editor, statefulSet(), container("sidecar"))
				saved := w.live(statefulSet())
				must(w.t, w.admin.Delete(w.ctx, with(saved)))
				w.awaitGone(saved)
				saved.SetResourceVersion("")
				saved.SetUID("")
				saved.SetManagedFields(nil)
				saved.SetOwnerReferences(nil)
				w.createAs("backup-tool", saved, nil)
				w.restart()
			},
			desired: statefulSet(strategy("OnDelete")), stays: container("sidecar"),
		},
		"a tuned default of an interim write": {history: tuneAfterInterimWrite, desired: deployment(), stays: maxSurge},
		"the same beside a change":            {history: tuneAfterInterimWrite, desired: deployment(label("a", "1")), stays: maxSurge},
	} {
		for how, interrupt := range interruptions {
			t.Run(name+", "+how, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				tc.history(w)
				interrupt(w, tc.desired, tc.opts...)
				w.tryWhileBusy(tc.desired, tc.opts...)
				w.intercept = nil
				w.equalsFreshCreate(with(tc.desired, tc.stays))
				w.settled(tc.desired, tc.opts...)
			})
		}
	}
}

// Once the write is finished, a struct that we drop goes whole.
func TestInterruptedPatchLeavesNoTrace(t *testing.T) {
	t.Parallel()
	user := podSecurity(func(s *corev1.PodSecurityContext) { s.RunAsUser = ptr.To[int64](1000) })
	group := podSecurity(func(s *corev1.PodSecurityContext) { s.FSGroup = ptr.To[int64](999) })
	for how, interrupt := range interruptions {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.createAs(oldOperator, statefulSet(env("OLD", "1")), w.owner)
			interrupt(w, statefulSet(user), ensure.TakeOverFrom(oldOperator))
			w.tryWhileBusy(statefulSet(user), ensure.TakeOverFrom(oldOperator))
			w.intercept = nil

			w.edit(editor, statefulSet(), group)
			w.converge(statefulSet(), ensure.TakeOverFrom(oldOperator))
			w.equalsFreshCreate(statefulSet())
		})
	}
}

// The interrupted patch was about something else, so it does not change what becomes of a struct that we did ask for.
func TestInterruptedPatchSparesNoStructOfOurs(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ from, edit, to change }{
		"a securityContext": {
			from: security(&corev1.SecurityContext{RunAsUser: ptr.To[int64](1000)}), to: all(),
			edit: app(func(c *corev1.Container) { c.SecurityContext.RunAsNonRoot = ptr.To(true) }),
		},
		"a volume's source": {
			from: volume(fromSecret), to: volume(corev1.VolumeSource{}),
			edit: pod(func(p *corev1.PodSpec) { p.Volumes[0].Secret.DefaultMode = ptr.To[int32](0o400) }),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.ensure(statefulSet(tc.from), ensure.Created)
			w.edit(editor, statefulSet(), tc.edit)
			w.edit(oldOperator, statefulSet(), env("OLD", "1"))
			interruptions["the process dies"](w, statefulSet(tc.from), ensure.TakeOverFrom(oldOperator))

			w.converge(statefulSet(tc.to))
			w.equalsFreshCreate(statefulSet(tc.to))
		})
	}
}

func TestInterruptedPatchSparesWhatAnothersStructNeeds(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	opts := []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator)}
	for name, essential := range essentials {
		for how, interrupt := range interruptions {
			t.Run(name+", "+how, func(t *testing.T) {
				w, desired := w.sub(t), statefulSet(freshName())
				w.createAs(oldOperator, with(desired, label("old", "1")), nil)
				w.edit(editor, desired, essential.whole)
				w.edit(oldOperator, desired, essential.changed)
				if podSpecOf(w.live(desired)).Containers[0].LivenessProbe != nil {
					w.edit(oldOperator, desired, tuneProbe) // which the probe can do without
				}

				interrupt(w, desired, opts...)
				w.tryWhileBusy(desired, opts...)
				w.intercept = nil
				w.equalsFreshCreate(with(desired, essential.whole, essential.changed))
				w.settled(desired, opts...)
			})
		}
	}
}

func TestInterruptedPatchHidesNoRollback(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	old := w.ensure(deployment(env("DROPPED", "1")), ensure.Created).Object
	w.ensure(deployment(), ensure.Updated)
	w.edit(oldOperator, deployment(), label("old", "1"))
	interruptions["the process dies"](w, deployment(), ensure.TakeOverFrom(oldOperator))
	w.rollBackTo(old)

	w.converge(deployment())
	w.equalsFreshCreate(deployment())
}
