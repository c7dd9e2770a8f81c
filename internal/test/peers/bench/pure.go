package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
	"github.com/workloadkit/workloadkit/podtemplate"
	"github.com/workloadkit/workloadkit/readiness"
)

// A race is one piece of work without a server, done our way and a peer's.
type race struct {
	work, size, peer string
	ours, theirs     func() error
}

func measurePure(results *results, sizes []size) error {
	races := []race{digest(sizes[0].name)}
	for _, s := range sizes {
		races = append(races, merge(s), judge(judging, s, 3), judge(judgingEarly, s, 1))
	}
	for _, r := range races {
		for range *rounds {
			if err := errors.Join(repeat(results, r, ways.Ours.Name, r.ours), repeat(results, r, r.peer, r.theirs)); err != nil {
				return fmt.Errorf("%s: %w", r.work, err)
			}
		}
	}
	return nil
}

func repeat(results *results, r race, way string, do func() error) error {
	const batch = 50 // between looks at the clock
	start, calls := time.Now(), 0
	for ; time.Since(start) < 50*time.Millisecond; calls += batch {
		for range batch {
			if err := do(); err != nil {
				return err
			}
		}
	}
	results.add(r.work, way, r.size, time.Since(start), calls, 0)
	return nil
}

func merge(s size) race {
	base := s.deployment.Spec.Template
	overlay := corev1.PodTemplateSpec{Spec: corev1.PodSpec{NodeSelector: map[string]string{"disk": "ssd"}}}
	for _, c := range base.Spec.Containers {
		overlay.Spec.Containers = append(overlay.Spec.Containers, corev1.Container{
			Name:      c.Name,
			Env:       []corev1.EnvVar{{Name: "SETTING_1", Value: "mine"}, {Name: "EXTRA", Value: "1"}},
			Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"memory": resource.MustParse("1Gi")}},
		})
	}
	return race{merging, s.name, strategicMerge, func() error {
		_, err := podtemplate.Merge(base, overlay)
		return err
	}, func() error {
		original, baseErr := json.Marshal(base)
		patch, overlayErr := json.Marshal(overlay)
		merged, err := strategicpatch.StrategicMergePatch(original, patch, corev1.PodTemplateSpec{})
		return errors.Join(baseErr, overlayErr, err, json.Unmarshal(merged, &corev1.PodTemplateSpec{}))
	}}
}

func judge(work string, s size, updated int32) race {
	d := s.deployment.DeepCopy()
	d.APIVersion, d.Kind, d.Namespace, d.Name, d.Generation, d.Spec.Replicas = "apps/v1", "Deployment", "shop", "web", 2, new(int32(3))
	d.Status = appsv1.DeploymentStatus{
		ObservedGeneration: 2, Replicas: 3, UpdatedReplicas: updated, ReadyReplicas: 3, AvailableReplicas: 3,
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
		},
	}
	verdict := func(ready bool) error {
		if ready != (updated == 3) {
			return errors.New("wrong verdict")
		}
		return nil
	}
	return race{work, s.name, kstatus, func() error { return verdict(readiness.Of(d).Ready()) }, func() error {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(d)
		if err != nil {
			return err
		}
		result, err := status.Compute(&unstructured.Unstructured{Object: content})
		if err != nil {
			return err
		}
		return verdict(result.Status == status.CurrentStatus)
	}}
}

func digest(size string) race {
	secret := &corev1.Secret{Data: map[string][]byte{"keystore": make([]byte, 64<<10)}}
	return race{digesting, size, bareSHA, func() error {
		_ = checksum.Secret(secret)
		return nil
	}, func() error {
		_ = sha256.Sum256(secret.Data["keystore"])
		return nil
	}}
}
