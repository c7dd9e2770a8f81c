package ensure_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	admissionreviewv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

// dieAfterTheInterimWrite fails every write that follows it.
func (w *world) dieAfterTheInterimWrite() {
	send, isDead := w.intercept, false
	w.intercept = func(r *http.Request, next http.RoundTripper) (reply *http.Response, err error) {
		isWrite := r.Method == http.MethodPatch && !r.URL.Query().Has("dryRun")
		switch {
		case isWrite && isDead:
			return nil, errors.New("the process has died")
		case send != nil:
			reply, err = send(r, next)
		default:
			reply, err = next.RoundTrip(r)
		}
		if isWrite && err == nil && reply.StatusCode == http.StatusOK {
			isDead = r.URL.Query().Get("fieldManager") == "workloadkit-interim"
		}
		return reply, err
	}
}

// The process dies after a patch that stands in for an apply, and the next one wants something else.
func TestInterimWriteCountsAsOurs(t *testing.T) {
	t.Parallel()
	forbidLatest := func(w *world) {
		w.webhookOn(admissionreviewv1.Update, deployment(), func(obj client.Object) error {
			if podSpecOf(obj).Containers[0].Image == "web:latest" {
				return errors.New("the tag latest is forbidden")
			}
			return nil
		})
	}
	keepBusy := func(w *world) { w.makeBusy(deployment(), nil) }
	execProbe := probe(corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}})
	tcpProbe := probe(corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(80)}})
	wanted := deployment(image("web:2"), strategy("Recreate"), env("A", "1"), label("a", "1"), execProbe)
	for name, tc := range map[string]struct {
		from     client.Object
		drift    change
		obstacle func(*world)
	}{
		"an update ahead of the ownership patch": {from: deployment(image("web:latest")), drift: all(), obstacle: forbidLatest},
		"a repair ahead of the ownership patch": {
			from: wanted, drift: all(image("web:latest"), strategy("RollingUpdate"), env("A", "2"), label("a", "2"), tcpProbe), obstacle: forbidLatest,
		},
		"an update of a busy object": {from: deployment(strategy("Recreate")), drift: all(), obstacle: keepBusy},
		"a repair of a busy object":  {from: wanted, drift: all(env("A", "2"), label("a", "2"), tcpProbe), obstacle: keepBusy},
	} {
		for then, next := range map[string]client.Object{"the same": wanted, "less": deployment()} {
			t.Run(name+", then "+then, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				w.ensure(tc.from, ensure.Created)
				// Other code of the operator may write under the same name.
				sidecar, ownUpdate := container("sidecar"), podAnnotation("bootstrapped", "true")
				w.edit(editor, tc.from, sidecar)
				w.edit(manager, tc.from, ownUpdate)
				w.edit("drifter", tc.from, tc.drift)
				tc.obstacle(w)
				w.dieAfterTheInterimWrite()
				// The real controller can use up the attempts of a call; see ensureBusy.
				var err error
				for range 3 {
					if _, err = w.try(wanted); err == nil || strings.Contains(err.Error(), "has died") {
						break
					}
				}
				mentions(t, err, "the process has died")

				w.intercept, w.changes = nil, nil
				w.sync(wanted)
				w.restart()
				_, err = w.try(next)
				must(t, err)
				w.equalsFreshCreate(with(next, sidecar, ownUpdate))
				for _, change := range w.changes {
					equal(t, "action", ensure.Updated, change.Action)
					equal(t, "changed by", 0, len(change.ChangedBy))
				}
				w.settled(next)

				_, err = w.try(deployment())
				must(t, err)
				w.equalsFreshCreate(deployment(sidecar, ownUpdate))
			})
		}
	}
}
