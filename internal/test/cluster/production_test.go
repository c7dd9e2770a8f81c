package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestMain(m *testing.M) { Main(m) }

func named(env *Env, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: env.Namespace, Name: name}
}

func podSpec() corev1.PodSpec {
	return corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "web:1"}}}
}

// reaches reads obj again and again, until got returns want.
func reaches[T any](t *testing.T, env *Env, obj client.Object, want T, got func() T) {
	t.Helper()
	Eventually(t, func() error {
		if err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(obj), obj); err != nil {
			return err
		}
		if diff := cmp.Diff(want, got()); diff != "" {
			return fmt.Errorf("%s (-want +got):\n%s", obj.GetName(), diff)
		}
		return nil
	})
}

func TestAFinishedJobGoesAfterItsTTL(t *testing.T) {
	env := New(t)
	job := &batchv1.Job{ObjectMeta: named(env, "migrate")}
	job.Spec.TTLSecondsAfterFinished = ptr.To[int32](0)
	job.Spec.Template.Spec = podSpec()
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	Must(t, env.Client.Create(t.Context(), job))
	Eventually(t, func() error {
		err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(job), job)
		if err == nil {
			return fmt.Errorf("the Job is still there, with the conditions %v", job.Status.Conditions)
		}
		return client.IgnoreNotFound(err)
	})
}

func TestAnAggregatedClusterRoleIsFilled(t *testing.T) {
	env := New(t)
	labels := map[string]string{"aggregate-to": env.Namespace}
	part := &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: env.Namespace + "-part", Labels: labels},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"get"}}},
	}
	whole := &rbacv1.ClusterRole{
		ObjectMeta:      metav1.ObjectMeta{Name: env.Namespace},
		AggregationRule: &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: labels}}},
	}
	Must(t, env.Client.Create(t.Context(), part))
	Must(t, env.Client.Create(t.Context(), whole))
	reaches(t, env, whole, part.Rules, func() []rbacv1.PolicyRule { return whole.Rules })
}

func TestAClaimBindsToAMatchingVolume(t *testing.T) {
	env := New(t)
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: env.Namespace}, Spec: corev1.PersistentVolumeSpec{
		StorageClassName: env.Namespace,
		AccessModes:      modes,
		Capacity:         size,
	}}
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: "1"}
	Must(t, env.Client.Create(t.Context(), volume))
	// A claim that finds no available volume is looked at again only after 15 seconds.
	reaches(t, env, volume, corev1.VolumeAvailable, func() corev1.PersistentVolumePhase { return volume.Status.Phase })

	claim := &corev1.PersistentVolumeClaim{ObjectMeta: named(env, "data"), Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: &env.Namespace,
		AccessModes:      modes,
		Resources:        corev1.VolumeResourceRequirements{Requests: size},
	}}
	Must(t, env.Client.Create(t.Context(), claim))
	reaches(t, env, claim, "Bound to "+volume.Name, func() string { return string(claim.Status.Phase) + " to " + claim.Spec.VolumeName })
}

func TestAPodGetsItsTokenVolume(t *testing.T) {
	env := New(t)
	pod := &corev1.Pod{ObjectMeta: named(env, "web"), Spec: podSpec()}
	Must(t, env.Client.Create(t.Context(), pod))
	if len(pod.Spec.Volumes) != 1 || pod.Spec.Volumes[0].Projected == nil {
		t.Fatalf("got the volumes %v, want one that is projected", pod.Spec.Volumes)
	}
	isToken := func(source corev1.VolumeProjection) bool { return source.ServiceAccountToken != nil }
	if !slices.ContainsFunc(pod.Spec.Volumes[0].Projected.Sources, isToken) {
		t.Errorf("the volume has no token: %v", pod.Spec.Volumes[0].Projected)
	}
	reaches(t, env, pod, corev1.PodRunning, func() corev1.PodPhase { return pod.Status.Phase })
}

func TestATokenSecretIsFilled(t *testing.T) {
	env := New(t)
	secret := &corev1.Secret{ObjectMeta: named(env, "token"), Type: corev1.SecretTypeServiceAccountToken}
	secret.Annotations = map[string]string{corev1.ServiceAccountNameKey: "default"}
	Must(t, env.Client.Create(t.Context(), secret))
	reaches(t, env, secret, true, func() bool { return len(secret.Data[corev1.ServiceAccountTokenKey]) > 0 })
}

func TestIPFamilies(t *testing.T) {
	type outcome struct {
		DualStack   bool
		IPv6Refused bool
		PodIPs      int
	}
	dualStack := outcome{DualStack: true, PodIPs: 2}
	singleStack := outcome{IPv6Refused: true, PodIPs: 1}
	for _, tc := range []struct {
		name     string
		variable string
		newEnv   func(testing.TB) *Env
		want     outcome
	}{
		{"New is dual-stack", "", New, dualStack},
		{"NewSingleStack is not", "", NewSingleStack, singleStack},
		{"the variable makes New single-stack", "1", New, singleStack},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Setenv(singleStackVariable, tc.variable)
			env := tc.newEnv(t)
			err := env.Client.Create(t.Context(), &corev1.Service{ObjectMeta: named(env, "web"), Spec: corev1.ServiceSpec{
				IPFamilies: []corev1.IPFamily{corev1.IPv6Protocol},
				Ports:      []corev1.ServicePort{{Port: 80}},
			}})
			refused := apierrors.IsInvalid(err) && strings.Contains(err.Error(), "not configured on this cluster")
			if !refused {
				Must(t, err)
			}
			pod := &corev1.Pod{ObjectMeta: named(env, "web"), Spec: podSpec()}
			Must(t, env.Client.Create(t.Context(), pod))
			reaches(t, env, pod, corev1.PodRunning, func() corev1.PodPhase { return pod.Status.Phase })

			got := outcome{DualStack: env.DualStack, IPv6Refused: refused, PodIPs: len(pod.Status.PodIPs)}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
