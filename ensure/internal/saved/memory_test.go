package saved

import (
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
)

func TestReplacedObjectIsNotKeptForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var store Memory
		id := kubeio.Identity{Name: "web"}
		store.put(id, &corev1.Secret{}, 0)
		for range 3 {
			<-time.After(lifetime - time.Second)
			if store.get(id).object == nil {
				t.Fatal("it was dropped while it is still in use")
			}
		}
		<-time.After(lifetime + time.Second)
		if store.get(id).object != nil {
			t.Error("it is still kept")
		}
	})
}
