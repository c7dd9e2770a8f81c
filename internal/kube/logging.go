package kube

import (
	"context"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// WithoutSecretLogging returns the context for requests about a kind. From
// verbosity 8, client-go writes every request and reply to the context's logger,
// so for Secrets the context has none.
func WithoutSecretLogging(ctx context.Context, kind schema.GroupKind) context.Context {
	if kind != (schema.GroupKind{Kind: "Secret"}) {
		return ctx
	}
	return logr.NewContext(ctx, logr.Discard())
}
