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

func ExampleMerger() {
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
