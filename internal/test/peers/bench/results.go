package main

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
)

type size struct {
	name       string
	deployment *appsv1.Deployment
}

// The kinds of work, and the ways that are not in package ways.
const (
	seenBefore               = "Unchanged, seen before"
	afterRestart             = "Unchanged, after a restart"
	afterStatus              = "Unchanged, after a status update"
	creating                 = "Create"
	changing                 = "Change the image"
	merging                  = "`Merge` a pod template"
	patching                 = "`Patch` a pod template with JSON"
	judging                  = "Judge a ready Deployment"
	judgingEarly             = "Judge one that rolls out"
	judgingUnstructured      = "Judge a ready one, unstructured"
	judgingEarlyUnstructured = "Judge one that rolls out, unstructured"
	digesting                = "Checksum of 64 KiB"

	cachedGet         = "one cached Get"
	strategicJSON     = "strategic merge of JSON"
	strategicMaps     = "strategic merge of maps"
	convertAndKstatus = "convert and kstatus"
	kstatus           = "kstatus"
	bareSHA           = "bare SHA-256"
)

type row struct{ work, way string }

type cell struct {
	times           []time.Duration // of one call
	calls, requests int64
}

func (c *cell) median() float64 {
	return float64(slices.Sorted(slices.Values(c.times))[len(c.times)/2].Nanoseconds())
}

type results struct {
	rows  []row
	cells map[row]map[string]*cell // by size
}

func (r *results) add(work, way, size string, total time.Duration, calls int, requests int64) {
	key := row{work, way}
	if r.cells == nil {
		r.cells = map[row]map[string]*cell{}
	}
	if r.cells[key] == nil {
		r.rows, r.cells[key] = append(r.rows, key), map[string]*cell{}
	}
	if r.cells[key][size] == nil {
		r.cells[key][size] = &cell{}
	}
	c := r.cells[key][size]
	c.times, c.calls, c.requests = append(c.times, total/time.Duration(calls)), c.calls+int64(calls), c.requests+requests
}
