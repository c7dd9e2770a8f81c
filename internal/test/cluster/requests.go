package cluster

import (
	"net/http"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
)

// Requests records what a client sends, apart from watches and discovery.
type Requests struct {
	mu   sync.Mutex
	sent []string
}

// Counted returns a configuration whose requests are recorded. An informer's
// first list is recorded too, so warm a cache before counting.
func (e *Env) Counted() (*rest.Config, *Requests) {
	requests := &Requests{}
	return Intercept(e.Config, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		line := r.Method + " " + r.URL.Path
		if r.URL.Query().Has("dryRun") {
			line += " (dry run)"
		}
		requests.mu.Lock()
		requests.sent = append(requests.sent, line)
		requests.mu.Unlock()
		return next.RoundTrip(r)
	}), requests
}

// Take returns the requests since the last call, such as "PATCH /api/v1/namespaces/a/services/b".
func (r *Requests) Take() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	sent := r.sent
	r.sent = nil
	return sent
}

// Intercept returns a copy of config whose requests, apart from watches and discovery, go through handle.
func Intercept(config *rest.Config, handle func(r *http.Request, next http.RoundTripper) (*http.Response, error)) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.URL.Query().Has("watch") || isDiscovery(r.URL.Path) {
				return next.RoundTrip(r)
			}
			return handle(r, next)
		})
	})
	return config
}

func isDiscovery(path string) bool {
	parts := strings.Split(strings.Trim(path, "/"), "/")
	return len(parts) <= 2 || parts[0] == "apis" && len(parts) == 3
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
