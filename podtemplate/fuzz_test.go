package podtemplate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
)

func FuzzPatch(f *testing.F) {
	for _, c := range append(mergeCases, patchCases...) {
		f.Add([]byte(c.in(c.overlay)))
	}
	for _, c := range privilegeCases {
		f.Add([]byte(c.in(c.overlay)))
	}
	for _, patch := range savedPatches {
		f.Add([]byte(patch))
	}
	for _, bad := range badPatches {
		if len(bad.patch) < 200 {
			f.Add([]byte(bad.patch))
		}
	}
	for _, typo := range typos {
		f.Add([]byte(typo.patch))
	}
	base := template(f, `
metadata: {labels: {a: x}}
spec:
  tolerations: [{key: a, operator: Exists}]
  volumes: [{name: v, secret: {secretName: s}}]
  initContainers: [{name: a, image: i}]
  containers:
  - name: app
    image: i
    args: [a]
    env: [{name: A, value: a}, {name: B, value: $(A)}, {name: A, valueFrom: {fieldRef: {fieldPath: p}}}]
    ports: [{name: a, containerPort: 1}, {name: dns, containerPort: 53, protocol: UDP}]
    resources: {limits: {cpu: 1}}
    livenessProbe: {httpGet: {port: 80}}
`)
	pristine := base.DeepCopy()

	f.Fuzz(func(t *testing.T, patch []byte) {
		once, err := Patch(base, patch)
		if !reflect.DeepEqual(&base, pristine) {
			t.Fatal("the base was modified")
		}
		if err != nil {
			if message := err.Error(); len(message) > 8<<10 || strings.Contains(message, "\n") {
				t.Fatalf("the message is no single short line: %q", message)
			}
			return
		}
		if _, err := json.Marshal(once); err != nil {
			t.Fatalf("the result cannot be sent: %v", err)
		}
		// A patch may delete a port by number, and then give that number to another.
		if bytes.Contains(patch, []byte(deleteDirective)) {
			return
		}
		if twice, err := Patch(once, patch); err != nil || !equality.Semantic.DeepEqual(once, twice) {
			t.Fatalf("patching again gave %v:\n%s\n%s", err, marshal(t, once), marshal(t, twice))
		}
	})
}

func FuzzStrategicPatch(f *testing.F) {
	for _, c := range slices.Concat(patchCases, strategicFaults) {
		f.Add([]byte(c.in(c.overlay)))
	}
	base := template(f, `
metadata: {finalizers: [a]}
spec:
  tolerations: [{key: a}]
  volumes: [{name: v, secret: {secretName: hunter2}}]
  containers: [{name: app, args: [a, hunter2], env: [{name: A, value: hunter2}], ports: [{containerPort: 1}], resources: {limits: {cpu: 1}}}]
`)
	f.Fuzz(func(t *testing.T, patch []byte) {
		first, err := strategic.Patch(base, patch)
		second, secondErr := strategic.Patch(base, patch)
		if !reflect.DeepEqual(first, second) || fmt.Sprint(err) != fmt.Sprint(secondErr) {
			t.Fatalf("two calls differ: %v, %v\n%s\n%s", err, secondErr, marshal(t, first), marshal(t, second))
		}
		if !bytes.Contains(patch, []byte("hunter2")) && strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Fatalf("the error quotes the base: %v", err)
		}
	})
}
