package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
	"github.com/workloadkit/workloadkit/podtemplate"
)

type template = corev1.PodTemplateSpec

type merger struct {
	way   string
	merge func() (template, error)
}

// mergeRaces starts every way from a typed template and ends it with one. The overrides are a
// struct for Merge, and JSON for Patch, as in a RawExtension. Strategic merge has an
// entry point for JSON and one for maps, so both run.
func mergeRaces(s size) ([]race, error) {
	base := s.deployment.Spec.Template
	overlay := template{Spec: corev1.PodSpec{NodeSelector: map[string]string{"disk": "ssd"}}}
	for _, c := range base.Spec.Containers {
		overlay.Spec.Containers = append(overlay.Spec.Containers, corev1.Container{
			Name:      c.Name,
			Env:       []corev1.EnvVar{{Name: "SETTING_1", Value: "mine"}, {Name: "EXTRA", Value: "1"}},
			Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"memory": resource.MustParse("1Gi")}},
		})
	}
	patch, err := json.Marshal(overlay)
	if err != nil {
		return nil, err
	}

	ofStructs, structsErr := mergeRace(merging, s,
		merger{ways.Ours.Name, func() (template, error) { return podtemplate.Merge(base, overlay) }},
		merger{strategicJSON, func() (template, error) {
			data, err := json.Marshal(&overlay)
			if err != nil {
				return template{}, err
			}
			return mergeJSON(&base, data)
		}},
		merger{strategicMaps, func() (template, error) {
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&overlay)
			if err != nil {
				return template{}, err
			}
			return mergeMaps(&base, fields)
		}})
	ofJSON, jsonErr := mergeRace(patching, s,
		merger{ways.Ours.Name, func() (template, error) { return podtemplate.Patch(base, patch) }},
		merger{strategicJSON, func() (template, error) { return mergeJSON(&base, patch) }},
		merger{strategicMaps, func() (template, error) {
			var fields map[string]any
			if err := utiljson.Unmarshal(patch, &fields); err != nil {
				return template{}, err
			}
			return mergeMaps(&base, fields)
		}})
	return []race{ofStructs, ofJSON}, errors.Join(structsErr, jsonErr)
}

// mergeRace first checks that all do the same job. Only the order of env vars may differ.
func mergeRace(work string, s size, mergers ...merger) (race, error) {
	r := race{work: work, size: s.name}
	var results []template
	for _, m := range mergers {
		result, err := m.merge()
		if err != nil {
			return race{}, fmt.Errorf("%s, %s: %w", work, m.way, err)
		}
		for _, c := range result.Spec.Containers {
			slices.SortFunc(c.Env, func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) })
		}
		results = append(results, result)
		if !equality.Semantic.DeepEqual(results[0], result) {
			return race{}, fmt.Errorf("%s: %s and %s give different templates", work, mergers[0].way, m.way)
		}
		r.entrants = append(r.entrants, entrant{m.way, func() error {
			_, err := m.merge()
			return err
		}})
	}
	return r, nil
}

func mergeJSON(base *template, patch []byte) (result template, err error) {
	original, err := json.Marshal(base)
	if err != nil {
		return result, err
	}
	merged, err := strategicpatch.StrategicMergePatch(original, patch, base)
	if err != nil {
		return result, err
	}
	err = json.Unmarshal(merged, &result)
	return result, err
}

func mergeMaps(base *template, patch map[string]any) (result template, err error) {
	original, err := runtime.DefaultUnstructuredConverter.ToUnstructured(base)
	if err != nil {
		return result, err
	}
	merged, err := strategicpatch.StrategicMergeMapPatch(original, patch, base)
	if err != nil {
		return result, err
	}
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(merged, &result)
	return result, err
}
