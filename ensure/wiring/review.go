package wiring

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
)

const (
	// parallelReviews bounds the requests that are under way at once.
	parallelReviews = 8
	// noNamespace gets the rules that hold everywhere. A rules review must name a
	// namespace, and none can have this name, nor therefore a RoleBinding.
	noNamespace = "workloadkit:none"
)

// A right is one verb on one resource, in one namespace or in all.
type right struct {
	scope
	verb string
}

// A scope is what one RBAC rule covers.
type scope struct {
	resource               schema.GroupResource
	subresource, namespace string
}

// inRule returns such as "pods" or "apps/status".
func (s scope) inRule() string { return strings.TrimSuffix(s.resource.Resource+"/"+s.subresource, "/") }

// A review asks the API server what the operator may do now. Every authenticated user may ask that.
// One request lists the operator's rules in a namespace. Only the rights that these do not show take one each.
type review struct {
	client authorizationclient.AuthorizationV1Interface
	rules  map[string][]authorizationv1.ResourceRule // by namespace, once they have been asked for
}

func newReview(client authorizationclient.AuthorizationV1Interface) review {
	return review{client: client, rules: map[string][]authorizationv1.ResourceRule{}}
}

// denied keeps the order of rights.
func (r review) denied(ctx context.Context, rights []right) (denied []right, _ error) {
	isAllowed := make([]bool, len(rights))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReviews)
	for i, asked := range rights {
		isAllowed[i] = slices.ContainsFunc(r.rulesIn(ctx, asked.namespace), asked.isGrantedBy)
		if isAllowed[i] {
			continue
		}
		group.Go(func() (err error) {
			isAllowed[i], err = r.askAbout(ctx, asked)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, asked := range rights {
		if !isAllowed[i] {
			denied = append(denied, asked)
		}
	}
	return denied, nil
}

// rulesIn returns none if the server cannot list them all, as when a webhook authorizes too. That might deny what a role grants.
func (r review) rulesIn(ctx context.Context, namespace string) []authorizationv1.ResourceRule {
	rules, isKnown := r.rules[namespace]
	if isKnown {
		return rules
	}
	request := &authorizationv1.SelfSubjectRulesReview{}
	request.Spec.Namespace = cmp.Or(namespace, noNamespace)
	reply, err := r.client.SelfSubjectRulesReviews().Create(ctx, request, metav1.CreateOptions{})
	if err == nil && !reply.Status.Incomplete {
		rules = reply.Status.ResourceRules
	}
	r.rules[namespace] = rules
	return rules
}

// isGrantedBy may miss a rare form of rule, such as "*/status". The server is then asked.
func (r right) isGrantedBy(rule authorizationv1.ResourceRule) bool {
	has := func(values []string, wanted string) bool {
		return slices.Contains(values, wanted) || slices.Contains(values, "*")
	}
	isForAllObjects := len(rule.ResourceNames) == 0
	return isForAllObjects && has(rule.Verbs, r.verb) && has(rule.APIGroups, r.resource.Group) && has(rule.Resources, r.inRule())
}

func (r review) askAbout(ctx context.Context, asked right) (isAllowed bool, _ error) {
	request := &authorizationv1.SelfSubjectAccessReview{}
	request.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Namespace: asked.namespace, Verb: asked.verb,
		Group: asked.resource.Group, Resource: asked.resource.Resource, Subresource: asked.subresource,
	}
	reply, err := r.client.SelfSubjectAccessReviews().Create(ctx, request, metav1.CreateOptions{})
	if err != nil {
		return false, err
	}
	return reply.Status.Allowed, nil
}
