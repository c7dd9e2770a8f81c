package wiring

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// parallelReviews bounds the requests that are under way at once.
const parallelReviews = 8

// rightsChecker asks the API server what the operator may do. Every authenticated user may ask that.
type rightsChecker struct {
	reviews    authorizationclient.SelfSubjectAccessReviewInterface
	mapper     meta.RESTMapper
	namespaces []string // none for all
	logger     logr.Logger
}

// newRightsChecker does without the manager's client, whose scheme may lack reviews, and which may make every request a dry run.
func newRightsChecker(mgr manager.Manager, config Config) (rightsChecker, error) {
	authorization, err := authorizationclient.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return rightsChecker{}, err
	}
	return rightsChecker{
		reviews: authorization.SelfSubjectAccessReviews(), mapper: mgr.GetRESTMapper(),
		namespaces: config.Namespaces, logger: mgr.GetLogger().WithValues("name", config.Name),
	}, nil
}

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

// checkAtStart returns an error for a required right that is missing, and logs the others.
func (r rightsChecker) checkAtStart(ctx context.Context, kit *Kit) error {
	if err := r.checkInstalled(kit.owner, "install its CustomResourceDefinition"); err != nil {
		return err
	}
	for _, child := range kit.children {
		if child.optional != nil {
			continue
		}
		if err := r.checkInstalled(child.kind, "install its CustomResourceDefinition, or move it to Config.OptionalChildren"); err != nil {
			return err
		}
	}

	helpful, err := r.missingRules(ctx, kit.helpfulRights())
	if err != nil {
		return err
	}
	for _, rule := range helpful {
		r.logger.Info("The operator lacks a right that it may need", "rule", rule)
	}
	err = r.check(ctx, kit.requiredRights())
	if errors.Is(err, errMissingRights) && len(r.namespaces) == 0 {
		return fmt.Errorf("%w\nIf it is to run in some namespaces only, set Config.Namespaces", err)
	}
	return err
}

func (r rightsChecker) checkInstalled(k kind, wayOut string) error {
	_, err := r.mapper.RESTMapping(k.gvk.GroupKind(), k.gvk.Version)
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("the cluster has no %s; %s: %w", k, wayOut, err)
	}
	return err
}

var errMissingRights = errors.New("the operator lacks rights")

func (r rightsChecker) check(ctx context.Context, needs []need) error {
	rules, err := r.missingRules(ctx, needs)
	if err != nil || len(rules) == 0 {
		return err
	}
	return fmt.Errorf("%w; add these rules to its role:\n%s", errMissingRights, strings.Join(rules, "\n"))
}

// missingRules returns lines of YAML, for the rules of a Role or a ClusterRole.
func (r rightsChecker) missingRules(ctx context.Context, needs []need) ([]string, error) {
	var rights []right
	purposes := map[right]string{}
	for _, n := range needs {
		scopes, err := r.scopesOf(n)
		if err != nil {
			return nil, err
		}
		for _, s := range scopes {
			for _, verb := range n.verbs {
				asked := right{s, verb}
				if purposes[asked] == "" {
					rights, purposes[asked] = append(rights, asked), n.purpose
				}
			}
		}
	}

	denied, err := r.denied(ctx, rights)
	// A cluster can withhold even the right to ask. The operator may work all the same.
	if apierrors.IsForbidden(err) {
		r.logger.Error(err, "Cannot check the operator's rights")
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("checking the operator's rights: %w", err)
	}
	return rulesFor(denied, purposes), nil
}

func (r rightsChecker) scopesOf(n need) (scopes []scope, _ error) {
	// For a kind that is not installed, the usual plural is the best that can be named.
	resource, _ := meta.UnsafeGuessKindToResource(n.kind)
	namespaces := orAll(r.namespaces)
	mapping, err := r.mapper.RESTMapping(n.kind.GroupKind(), n.kind.Version)
	switch {
	case meta.IsNoMatchError(err):
	case err != nil:
		return nil, fmt.Errorf("looking up the kind %s: %w", n.kind.Kind, err)
	case mapping.Scope.Name() == meta.RESTScopeNameRoot:
		resource, namespaces = mapping.Resource, orAll(nil)
	default:
		resource = mapping.Resource
	}
	for _, namespace := range namespaces {
		scopes = append(scopes, scope{resource.GroupResource(), n.subresource, namespace})
	}
	return scopes, nil
}

// denied keeps the order of rights.
func (r rightsChecker) denied(ctx context.Context, rights []right) (denied []right, _ error) {
	isAllowed := make([]bool, len(rights))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReviews)
	for i, asked := range rights {
		group.Go(func() error {
			review := &authorizationv1.SelfSubjectAccessReview{}
			review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
				Namespace: asked.namespace, Verb: asked.verb,
				Group: asked.resource.Group, Resource: asked.resource.Resource, Subresource: asked.subresource,
			}
			review, err := r.reviews.Create(ctx, review, metav1.CreateOptions{})
			isAllowed[i] = err == nil && review.Status.Allowed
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

// rulesFor makes one rule of the rights that have one scope and one purpose.
func rulesFor(rights []right, purposes map[right]string) (rules []string) {
	for len(rights) > 0 {
		first := rights[0]
		var verbs []string
		rights = slices.DeleteFunc(rights, func(other right) bool {
			isSameRule := other.scope == first.scope && purposes[other] == purposes[first]
			if isSameRule {
				verbs = append(verbs, other.verb)
			}
			return isSameRule
		})
		resource := strings.TrimSuffix(first.resource.Resource+"/"+first.subresource, "/")
		rule := fmt.Sprintf("- {apiGroups: [%q], resources: [%s], verbs: [%s]} # to %s", first.resource.Group, resource, strings.Join(verbs, ", "), purposes[first])
		if first.namespace != "" {
			rule += ", in the namespace " + first.namespace
		}
		rules = append(rules, rule)
	}
	return rules
}
