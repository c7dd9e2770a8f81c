package podtemplate_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/workloadkit/workloadkit/podtemplate"
)

func webTemplate() corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{
		Name:  "web",
		Image: "web:1",
		Args:  []string{"--listen=:8080"},
		Env:   []corev1.EnvVar{{Name: "URL", Value: "http://localhost"}, {Name: "DEBUG", Value: "1"}},
	}}}}
}

func ExampleMerge() {
	override := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{
		Name: "web",
		Env:  []corev1.EnvVar{{Name: "HOST", Value: "shop.example"}, {Name: "URL", Value: "https://$(HOST)"}},
	}}}}

	pod, err := podtemplate.Merge(webTemplate(), override)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(pod.Spec.Containers[0].Image)
	for _, v := range pod.Spec.Containers[0].Env {
		fmt.Println(v.Name, v.Value)
	}
	// Output:
	// web:1
	// HOST shop.example
	// URL https://$(HOST)
	// DEBUG 1
}

func ExamplePatch() {
	pod, err := podtemplate.Patch(webTemplate(), []byte(`
spec:
  containers:
  - name: web
    args: null
    env:
    - name: DEBUG
      $patch: delete
`))
	if err != nil {
		fmt.Println(err)
		return
	}
	web := pod.Spec.Containers[0]
	fmt.Println(web.Args, len(web.Env), web.Env[0].Name)
	// Output: [] 1 URL
}

func ExamplePatch_mistake() {
	_, err := podtemplate.Patch(webTemplate(), []byte(`spec:
  containers:
  - name: web
    env:
    - name: PORT
      value: 8080
`))
	fmt.Println(err)
	// Output: pod template patch: spec.containers[name=web].env[name=PORT].value (line 6): is a number, but must be a string; put it in quotes
}

func ExampleMerger_allowPrivileges() {
	override := []byte(`spec: {hostNetwork: true, serviceAccountName: admin}`)

	_, err := podtemplate.Patch(webTemplate(), override)
	fmt.Println(err)

	pod, err := podtemplate.Merger{AllowPrivileges: true}.Patch(webTemplate(), override)
	fmt.Println(pod.Spec.HostNetwork, err)
	// Output:
	// pod template patch: spec.serviceAccountName, spec.hostNetwork: an override may not grant a privilege that the operator's template lacks; leave each of these as the operator sets it
	// true <nil>
}

func ExampleMerger_appendArgs() {
	override := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{
		Name: "web",
		Args: []string{"--verbose"},
	}}}}

	pod, err := podtemplate.Merger{AppendArgs: true}.Merge(webTemplate(), override)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(pod.Spec.Containers[0].Args)
	// Output: [--listen=:8080 --verbose]
}

func ExampleMerger_appendCommand() {
	base := webTemplate()
	base.Spec.Containers[0].Command = []string{"/web"}
	override := []byte(`spec: {containers: [{name: web, command: [serve]}]}`)

	pod, err := podtemplate.Merger{AppendCommand: true}.Patch(base, override)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(pod.Spec.Containers[0].Command)
	// Output: [/web serve]
}

func ExampleMerger_initContainersFirst() {
	base := webTemplate()
	base.Spec.InitContainers = []corev1.Container{{Name: "migrate", Image: "web:1"}}
	override := []byte(`spec: {initContainers: [{name: restore, image: "backup:1"}]}`)

	pod, err := podtemplate.Merger{InitContainersFirst: true}.Patch(base, override)
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, c := range pod.Spec.InitContainers {
		fmt.Println(c.Name)
	}
	// Output:
	// restore
	// migrate
}

// Strategic merge puts a new variable first. Any other order is another
// template, and would restart the pods of an operator that has used it so far.
func ExampleMerger_strategic() {
	override := []byte(`spec: {containers: [{name: web, env: [{name: TZ, value: UTC}]}]}`)

	for _, merger := range []podtemplate.Merger{{Strategic: true}, {}} {
		pod, err := merger.Patch(webTemplate(), override)
		if err != nil {
			fmt.Println(err)
			return
		}
		env := pod.Spec.Containers[0].Env
		fmt.Println(env[0].Name, env[1].Name, env[2].Name)
	}
	// Output:
	// TZ URL DEBUG
	// URL DEBUG TZ
}
