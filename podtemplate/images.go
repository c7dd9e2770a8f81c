package podtemplate

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// checkImages refuses a new container without an image, and one whose image was removed.
func checkImages(merged, base *corev1.PodSpec) error {
	var before map[containerID]string // most templates have every image, and never need it
	for list, c := range eachContainer(merged) {
		if c.Image != "" {
			continue
		}
		if before == nil {
			before = imagesOf(base)
		}
		image, known := before[containerID{list, c.Name}]
		switch {
		case !known:
			return within(containerPath(list, c), problemAt(0,
				"a new container needs an image; give it one, or use the name of a known container (%s)", knownContainers(merged, before)))
		case image != "":
			return within(containerPath(list, c), problemAt(0, "its image is removed; give it another, or leave the image as it is"))
		}
	}
	return nil
}

type containerID struct{ list, name string }

// imagesOf returns the image of each container. Of two with one name, the first counts.
func imagesOf(spec *corev1.PodSpec) map[containerID]string {
	images := make(map[containerID]string, len(spec.Containers))
	for list, c := range eachContainer(spec) {
		id := containerID{list, c.Name}
		if _, seen := images[id]; !seen {
			images[id] = c.Image
		}
	}
	return images
}

// knownContainers returns, say, "containers: app, proxy; initContainers: migrate".
func knownContainers(merged *corev1.PodSpec, before map[containerID]string) string {
	const most = 30
	var text strings.Builder
	previous, count := "", 0
	for list, c := range eachContainer(merged) {
		_, known := before[containerID{list, c.Name}]
		if c.Image == "" && !known {
			continue
		}
		if count++; count > most {
			return text.String() + ", ..."
		}
		switch previous {
		case list:
			text.WriteString(", ")
		case "":
			text.WriteString(list + ": ")
		default:
			text.WriteString("; " + list + ": ")
		}
		text.WriteString(printable(c.Name))
		previous = list
	}
	if count == 0 {
		return "there is none"
	}
	return text.String()
}
