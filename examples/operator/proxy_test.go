package main

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
)

// proxy stands between an operator and the API server, and records its requests.
// It adds no credentials. A request that is forbidden fails the test.
type proxy struct {
	endpoint
	// intercept, if set, is asked about each request. If it says true, the request is not passed on.
	intercept atomic.Pointer[func(r *http.Request, pass http.Handler) bool]

	mu   sync.Mutex
	sent []string
}

func (c *installation) proxy(t *testing.T) *proxy {
	t.Helper()
	target, err := url.Parse(c.Config.Host)
	must(t, err)
	pass := httputil.NewSingleHostReverseProxy(target)
	pass.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	must(t, err)
	pass.ErrorLog = log.New(io.Discard, "", 0) // watches are cut off all the time
	pass.ModifyResponse = func(response *http.Response) error {
		if response.StatusCode == http.StatusForbidden {
			t.Errorf("the operator's RBAC forbids %s %s", response.Request.Method, response.Request.URL.Path)
		}
		return nil
	}

	p := &proxy{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.record(r)
		if intercept := p.intercept.Load(); intercept == nil || !(*intercept)(r, pass) {
			pass.ServeHTTP(w, r)
		}
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, pass.ErrorLog
	server.StartTLS()
	t.Cleanup(server.Close)
	p.endpoint = endpoint{server.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}
	return p
}

// informerPaths are where the operator's informers list and watch.
var informerPaths = []string{
	"/apis/workloadkit.example.com/v1/apps", "/apis/apps/v1/deployments", "/apis/apps/v1/daemonsets",
	"/api/v1/configmaps", "/api/v1/secrets", "/api/v1/services",
}

func (p *proxy) record(r *http.Request) {
	// An informer lists once, unless it starts with a watch. A read past the cache names a namespace.
	if r.Method == http.MethodGet && (r.URL.Path == "/api" || r.URL.Path == "/apis" || slices.Contains(informerPaths, r.URL.Path)) {
		return
	}
	if strings.Contains(r.URL.Path, "/authorization.k8s.io/") { // the check of its rights, at start-up
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sent = append(p.sent, r.Method+" "+r.URL.Path)
}

// requests returns those that hold text, apart from discovery, the check of rights and the informers' own.
func (p *proxy) requests(text string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.sent), func(line string) bool { return !strings.Contains(line, text) })
}
