package ensure_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

// mirror is what a registry mirror's or a service mesh's webhook does.
func mirror(obj client.Object) error {
	spec := &templateOf(obj).Spec
	if first := &spec.Containers[0]; !strings.HasPrefix(first.Image, "mirror/") {
		first.Image = "mirror/" + first.Image
	}
	limit("cpu", "2")(obj)
	tolerations("ours", "injected")(obj)
	if len(spec.Containers) == 1 {
		container("mesh")(obj)
	}
	return nil
}

func TestMutatingWebhookSettles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.webhook(cronJob(), mirror)
	obj := cronJob(limit("cpu", "1"), tolerations("ours"), probe(byHTTP))
	w.ensure(obj, ensure.Created)
	w.settled(obj)

	w.edit(editor, obj, all(image("mirror/other:1"), tuneProbe))
	equal(t, "repair", []string{"spec.jobTemplate." + appPath + ".image"}, w.ensure(obj, ensure.Repaired).Changes)

	obj = cronJob(label("theirs", "1"), image("web:latest"), limit("cpu", "1"), tolerations("ours"))
	equal(t, "rollouts", 1, w.countRollouts(obj, func() { w.ensure(obj, ensure.Updated) }))
	w.equalsFreshCreate(obj)
	w.quiet(obj, 0)
}

func TestRewrittenImmutableFieldIsNoReasonToRecreate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.webhook(job(), mirror)
	suspended := on(func(j *batchv1.Job) { j.Spec.Suspend = ptr.To(true) })
	created := w.ensure(job(suspended), ensure.Created, ensure.Recreate())
	w.restart()
	w.ensure(job(suspended), ensure.Unchanged, ensure.Recreate())
	updated := w.ensure(job(suspended, label("a", "b")), ensure.Updated, ensure.Recreate())
	equal(t, "UID", created.Object.GetUID(), updated.Object.GetUID())
}

func TestSecretValueThatAWebhookEchoesIsLeftOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(secret(named("stored")), ensure.Created)
	w.webhook(secret(), func(obj client.Object) error {
		encoded, err := json.Marshal(obj)
		return errors.Join(err, errors.New("too weak: "+string(obj.(*corev1.Secret).Data["password"])+" in "+string(encoded)+strings.ToUpper(string(obj.(*corev1.Secret).Data["password"]))))
	})
	_, desiredErr := w.try(secret())
	_, liveErr := w.try(secret(named("stored"), data("password", "other"), label("a", "b")), ensure.Ignore("data"))
	for _, err := range []error{desiredErr, liveErr} {
		if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), `admission webhook "test.example.com" denied the request`) || leaks(strings.ToLower(err.Error())) {
			t.Errorf("error = %v", err)
		}
	}
}
