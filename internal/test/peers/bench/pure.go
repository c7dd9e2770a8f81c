package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
	"github.com/workloadkit/workloadkit/readiness"
)

// A race is one piece of work without a server, done our way and by each peer.
type race struct {
	work, size string
	entrants   []entrant
}

type entrant struct {
	way string
	do  func() error
}

func measurePure(results *results, sizes []size) error {
	races := []race{digest(sizes[0].name)}
	for _, s := range sizes {
		merges, err := mergeRaces(s)
		if err != nil {
			return err
		}
		ready, readyErr := judgeRaces(judging, judgingUnstructured, s, 3)
		early, earlyErr := judgeRaces(judgingEarly, judgingEarlyUnstructured, s, 1)
		if err := errors.Join(readyErr, earlyErr); err != nil {
			return err
		}
		races = slices.Concat(races, merges, ready, early)
	}
	for _, r := range races {
		for range *rounds {
			for _, e := range r.entrants {
				if err := repeat(results, r, e); err != nil {
					return fmt.Errorf("%s, %s: %w", r.work, e.way, err)
				}
			}
		}
	}
	return nil
}

func repeat(results *results, r race, e entrant) error {
	const batch = 50 // between looks at the clock
	start, calls := time.Now(), 0
	for ; time.Since(start) < 50*time.Millisecond; calls += batch {
		for range batch {
			if err := e.do(); err != nil {
				return err
			}
		}
	}
	results.add(r.work, e.way, r.size, time.Since(start), calls, 0)
	return nil
}

// judgeRaces gives both libraries a typed Deployment, which suits ours, and an unstructured one, which suits kstatus.
func judgeRaces(typedWork, unstructuredWork string, s size, updated int32) ([]race, error) {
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
	byKstatus := func(u *unstructured.Unstructured) error {
		result, err := status.Compute(u)
		if err != nil {
			return err
		}
		return verdict(result.Status == status.CurrentStatus)
	}
	convert := func() (*unstructured.Unstructured, error) {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(d)
		return &unstructured.Unstructured{Object: content}, err
	}
	converted, err := convert()
	return []race{
		{typedWork, s.name, []entrant{
			{ways.Ours.Name, func() error { return verdict(readiness.Of(d).Ready()) }},
			{convertAndKstatus, func() error {
				u, err := convert()
				return errors.Join(err, byKstatus(u))
			}},
		}},
		{unstructuredWork, s.name, []entrant{
			{ways.Ours.Name, func() error { return verdict(readiness.Of(converted).Ready()) }},
			{kstatus, func() error { return byKstatus(converted) }},
		}},
	}, err
}

func digest(size string) race {
	secret := &corev1.Secret{Data: map[string][]byte{"keystore": make([]byte, 64<<10)}}
	return race{digesting, size, []entrant{
		{ways.Ours.Name, func() error {
			_ = checksum.Secret(secret)
			return nil
		}},
		{bareSHA, func() error {
			_ = sha256.Sum256(secret.Data["keystore"])
			return nil
		}},
	}}
}
