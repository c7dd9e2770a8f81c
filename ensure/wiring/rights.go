package wiring

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// rightsChecker finds the rights that the operator lacks, and words them as RBAC rules.
type rightsChecker struct {
	client     authorizationclient.AuthorizationV1Interface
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
		client: authorization, mapper: mgr.GetRESTMapper(),
		namespaces: config.Namespaces, logger: mgr.GetLogger().WithValues("name", config.Name),
	}, nil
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

	now := newReview(r.client)
	helpful, err := r.missingRules(ctx, now, kit.helpfulRights(r.mapper))
	if err != nil {
		return err
	}
	for _, rule := range helpful {
		r.logger.Info("The operator lacks a right that it may need", "rule", rule)
	}
	err = r.checkIn(ctx, now, kit.requiredRights(r.mapper))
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
	return r.checkIn(ctx, newReview(r.client), needs)
}

func (r rightsChecker) checkIn(ctx context.Context, now review, needs []need) error {
	rules, err := r.missingRules(ctx, now, needs)
	if err != nil || len(rules) == 0 {
		return err
	}
	return fmt.Errorf("%w; add these rules to its role:\n%s", errMissingRights, strings.Join(rules, "\n"))
}

// missingRules returns lines of YAML, for the rules of a Role or a ClusterRole.
func (r rightsChecker) missingRules(ctx context.Context, now review, needs []need) ([]string, error) {
	var rights []right
	purposes := map[right]string{}
	for _, n := range needs {
		for _, s := range r.scopesOf(n) {
			for _, verb := range n.verbs {
				asked := right{s, verb}
				if purposes[asked] == "" {
					rights, purposes[asked] = append(rights, asked), n.purpose
				}
			}
		}
	}

	denied, err := now.denied(ctx, rights)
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

func (r rightsChecker) scopesOf(n need) (scopes []scope) {
	// For an optional kind that is not installed, or whose server is down, the usual plural is the best that can be named.
	resource, _ := meta.UnsafeGuessKindToResource(n.kind)
	namespaces := orAll(r.namespaces)
	mapping, err := r.mapper.RESTMapping(n.kind.GroupKind(), n.kind.Version)
	switch {
	case err != nil:
	case mapping.Scope.Name() == meta.RESTScopeNameRoot:
		resource, namespaces = mapping.Resource, orAll(nil)
	default:
		resource = mapping.Resource
	}
	for _, namespace := range namespaces {
		scopes = append(scopes, scope{resource.GroupResource(), n.subresource, namespace})
	}
	return scopes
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
		rule := fmt.Sprintf("- {apiGroups: [%q], resources: [%s], verbs: [%s]} # to %s", first.resource.Group, first.inRule(), strings.Join(verbs, ", "), purposes[first])
		if first.namespace != "" {
			rule += ", in the namespace " + first.namespace
		}
		rules = append(rules, rule)
	}
	return rules
}
