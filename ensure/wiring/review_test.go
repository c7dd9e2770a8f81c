package wiring_test

import (
	"io"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// checkRights returns the rules that New finds missing, and how many rights it has asked about one by one.
// If rulesReply is not empty, it stands in for the server's list of the operator's rules.
func (o *operator) checkRights(rulesReply string) (missing string, accessReviews int32) {
	var count atomic.Int32
	user := o.user
	defer func() { o.user = user }()
	o.user = cluster.Intercept(user, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		switch resource := path.Base(r.URL.Path); {
		case resource == "selfsubjectaccessreviews":
			count.Add(1)
		case resource == "selfsubjectrulesreviews" && rulesReply != "":
			header := http.Header{"Content-Type": {"application/json"}}
			return &http.Response{StatusCode: http.StatusCreated, Header: header, Body: io.NopCloser(strings.NewReader(rulesReply))}, nil
		}
		return next.RoundTrip(r)
	})

	o.log.Reset()
	_, _, err := wiring.New(o.t.Context(), o.newManager(), o.config)
	missing = o.loggedRules()
	if err != nil {
		missing += err.Error()
	}
	return missing, count.Load()
}

func TestRightsThatTheRulesShowAreNotAskedAbout(t *testing.T) {
	const (
		all          = 17 // that a controller of Deployments without inputs asks for
		everything   = `[{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}]`
		reviewPrefix = `{"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectRulesReview", "status": `
	)
	for name, test := range map[string]struct {
		role, rulesReply string
		isClusterWide    bool
		want             int32
	}{
		"everything":                {role: `- {apiGroups: ["*"], resources: ["*"], verbs: ["*"]}`, want: 0},
		"two verbs":                 {role: `- {apiGroups: [apps], resources: [deployments], verbs: [get, list]}`, want: all - 2},
		"a group":                   {role: `- {apiGroups: [example.com], resources: ["*"], verbs: ["*"]}`, want: all - 5},
		"another group":             {role: `- {apiGroups: [extensions], resources: [deployments], verbs: ["*"]}`, want: all},
		"a resource, not its parts": {role: `- {apiGroups: [example.com], resources: [shops], verbs: ["*"]}`, want: all - 3},
		"a subresource":             {role: `- {apiGroups: [example.com], resources: [shops/status], verbs: ["*"]}`, want: all - 1},
		"one object": {
			role: "- {apiGroups: [other], resources: [others], verbs: [get]}\n- {apiGroups: [apps], resources: [deployments], verbs: ['*'], resourceNames: [web]}",
			want: all,
		},
		"a namespace is not the cluster": {role: `- {apiGroups: ["*"], resources: ["*"], verbs: ["*"]}`, isClusterWide: true, want: all},
		"a webhook may deny what is listed": {
			role:       `- {apiGroups: [other], resources: [others], verbs: [get]}`,
			rulesReply: reviewPrefix + `{"incomplete": true, "resourceRules": ` + everything + `}}`, want: all,
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOperator(t, &appsv1.Deployment{})
			o.withoutRights()
			o.config.NoInputs = true
			if test.isClusterWide {
				o.config.Namespaces = nil
			}
			o.grant("role", test.role)

			want, asked := o.checkRights("no list of rules")
			equal(t, "access reviews without a list of rules", all, asked)
			got, asked := o.checkRights(test.rulesReply)
			equal(t, "missing rules", want, got)
			equal(t, "access reviews", test.want, asked)
		})
	}
}
