package readiness

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// pullAnswers turns the container runtime's account of a failed pull, which
// varies by attempt and can hold signed URLs, into fixed words. The first match wins.
var pullAnswers = []struct {
	pattern *regexp.Regexp
	state   State
	cause   string
}{
	{regexp.MustCompile(`no match for platform|no matching manifest|no image found in .* for architecture`), Failed, "it is not built for the node's platform"},
	{regexp.MustCompile(`no space left on device`), Progressing, "the node's disk is full"},
	{regexp.MustCompile(`signaturevalidationfailed|signature validation`), Failed, "its signature is not accepted"},
	{regexp.MustCompile(`\b429 |too ?many ?requests|rate limit|pull qps exceeded`), Progressing, "pulls are being rate limited"},
	{regexp.MustCompile(`\b40[13] |unauthorized|forbidden|denied|authentication required|authorization failed|no basic auth credentials`), Failed, "the registry denies access; check the name and imagePullSecrets"},
	{regexp.MustCompile(`\b50[0-4] |registryunavailable|registry is unavailable`), Progressing, "the registry is unavailable"},
	{regexp.MustCompile(`x509: |tls: |http response to https client`), Failed, "the TLS handshake with the registry fails"},
	{regexp.MustCompile(`no such host`), Failed, "the registry's host is not known"},
	{regexp.MustCompile(`dial tcp|connection re(fused|set)|timeout|deadline exceeded`), Progressing, "the registry cannot be reached"},
	{regexp.MustCompile(`\b404 |not ?found|(manifest|name) unknown`), Failed, "it is not found in the registry"},
}

// addresses matches the image's name and URLs, whose words and numbers must not be taken for the answer.
var addresses = regexp.MustCompile(`"[^" ]*"|\S*[/@]\S*|\S+:\d+\b`)

func pullAnswer(reason, message string) (State, string) {
	text := strings.ToLower(reason + " " + addresses.ReplaceAllString(message, "") + " ")
	for _, answer := range pullAnswers {
		if answer.pattern.MatchString(text) {
			return answer.state, answer.cause
		}
	}
	return Failed, ""
}

// pullFailure describes a failed pull from the reason and message of the waiting container.
func (c *container) pullFailure(reason, message string) trouble {
	image := fmt.Sprintf("image %q", c.spec.Image)
	if volume, reference := c.imageVolumeIn(message); volume != "" {
		image = fmt.Sprintf("image %q of volume %q", reference, volume)
	}
	t := c.troubled(fault, Failed, ReasonImagePullFailed, "cannot pull "+image)
	switch reason {
	case "InvalidImageName":
		t.cause, t.final = t.cause+": the name is invalid", true
	case "ErrImageNeverPull":
		t.cause = image + " is not on the node, and the pull policy is Never"
	default:
		state, answer := pullAnswer(reason, message)
		t.state, t.cause, t.vague = state, detailed(t.cause, answer), answer == ""
	}
	return t
}

// imageVolumeIn returns the image volume that the kubelet's message is about, if
// any. The kubelet reports its failure on the containers that mount it.
func (c *container) imageVolumeIn(message string) (volume, reference string) {
	if mentionsImage(message, c.spec.Image) {
		return "", ""
	}
	for _, v := range c.pod.Spec.Volumes {
		if v.Image != nil && mentionsImage(message, v.Image.Reference) {
			return v.Name, v.Image.Reference
		}
	}
	return "", ""
}

// mentionsImage reports whether message names image. The runtime completes "web" to "docker.io/library/web:latest".
func mentionsImage(message, image string) bool {
	return image != "" && containsAny(message, strconv.Quote(image), "/"+image+`"`, `"`+image+`:latest"`, "/"+image+`:latest"`)
}

// pullEvent refines a failed pull from the events. Between two attempts, kubelets
// before 1.32 say no more than "Back-off pulling image".
func (e *inspector) pullEvent(ctx context.Context, t trouble) trouble {
	events, _ := e.eventsOf(ctx, t.container.pod)
	for _, event := range events {
		if t.container.isSubjectOf(event) && strings.HasPrefix(event.Message, "Failed to pull image") {
			return t.container.pullFailure("", event.Message)
		}
	}
	return t
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
