package ensuretest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

type object = unstructured.Unstructured

// server is the API server, as an http.RoundTripper. Standing behind the real
// client spares it all that differs between releases of controller-runtime.
type server struct {
	scheme *runtime.Scheme
	mapper *mapper

	mu       sync.Mutex
	objects  map[key]*object // a stored object is never modified
	history  []event         // history[i] made resourceVersion i+1
	changed  chan struct{}   // closed and replaced when history grows
	deleted  map[types.UID]bool
	indexes  map[indexKey]index
	writes   []write
	assigned int // counts cluster IPs and node ports
}

func newServer(scheme *runtime.Scheme) *server {
	return &server{
		scheme:  scheme,
		mapper:  newMapper(scheme),
		objects: map[key]*object{},
		changed: make(chan struct{}),
		deleted: map[types.UID]bool{},
		indexes: map[indexKey]index{},
	}
}

// key names an object, or without a name a collection.
type key struct {
	gvk             schema.GroupVersionKind
	namespace, name string
}

func keyOf(obj *object) key { return key{obj.GroupVersionKind(), obj.GetNamespace(), obj.GetName()} }

func (k key) String() string {
	return k.gvk.Kind + " " + strings.TrimPrefix(k.namespace+"/"+k.name, "/")
}

func (k key) resource() schema.GroupResource {
	resource, _ := meta.UnsafeGuessKindToResource(k.gvk)
	return resource.GroupResource()
}

type request struct {
	key
	method, subresource string
	query               url.Values
	patchType           types.PatchType
	body                []byte
	manager             string
	dryRun              bool
	metadataOnly        bool
}

func (s *server) RoundTrip(httpRequest *http.Request) (*http.Response, error) {
	response := &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"Content-Type": {runtime.ContentTypeJSON}},
		Request:    httpRequest,
	}
	r, err := s.parse(httpRequest)
	if ended := httpRequest.Context().Err(); ended != nil {
		return nil, ended
	}
	var reply runtime.Object
	switch {
	case err != nil:
	case r.query.Get("watch") == "true":
		if response.Body, err = s.watch(httpRequest.Context(), r); err == nil {
			return response, nil
		}
	default:
		reply, err = s.serve(r)
	}
	if err != nil {
		status := statusOf(err)
		reply, response.StatusCode = status, int(status.Code)
	}
	data, err := json.Marshal(reply)
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(data))
	return response, nil
}

func statusOf(err error) *metav1.Status {
	status := metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: err.Error()}
	if known := apierrors.APIStatus(nil); errors.As(err, &known) {
		status = known.Status()
	}
	status.APIVersion, status.Kind = "v1", "Status"
	return &status
}

// parse reads /api/VERSION or /apis/GROUP/VERSION, then [/namespaces/NAMESPACE]/RESOURCE[/NAME[/SUBRESOURCE]].
func (s *server) parse(httpRequest *http.Request) (_ *request, err error) {
	program, _, _ := strings.Cut(httpRequest.UserAgent(), "/")
	r := &request{
		method:       httpRequest.Method,
		query:        httpRequest.URL.Query(),
		patchType:    types.PatchType(httpRequest.Header.Get("Content-Type")),
		metadataOnly: strings.Contains(httpRequest.Header.Get("Accept"), "as=PartialObjectMetadata"),
	}
	r.manager, r.dryRun = cmp.Or(r.query.Get("fieldManager"), program, "unknown"), r.query.Has("dryRun")
	if httpRequest.Body != nil {
		defer httpRequest.Body.Close()
		if r.body, err = io.ReadAll(httpRequest.Body); err != nil {
			return nil, err
		}
	}

	path := strings.Split(strings.TrimPrefix(httpRequest.URL.Path, "/"), "/")[1:]
	next := func() (segment string) {
		if len(path) > 0 {
			segment, path = path[0], path[1:]
		}
		return segment
	}
	var version schema.GroupVersion
	if strings.HasPrefix(httpRequest.URL.Path, "/apis/") {
		version.Group = next()
	}
	version.Version = next()
	if len(path) > 2 && path[0] == "namespaces" {
		if _, ok := s.mapper.kindAt(version.WithResource(path[2])); ok { // and not a Namespace's subresource
			r.namespace, path = path[1], path[2:]
		}
	}
	resource := version.WithResource(next())
	r.name, r.subresource = next(), next()
	var ok bool
	if r.gvk, ok = s.mapper.kindAt(resource); !ok {
		return nil, apierrors.NewNotFound(resource.GroupResource(), r.name)
	}
	return r, nil
}

func (s *server) serve(r *request) (runtime.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.method == http.MethodGet && r.name == "" {
		return s.list(r)
	}
	before := s.objects[r.key]
	reply, err := s.dispatch(r)
	if r.method != http.MethodGet && !r.dryRun {
		s.writes = append(s.writes, write{request: r, before: before, after: s.objects[r.key], err: err})
	}
	switch {
	case err != nil:
		return nil, err
	case reply == nil:
		return &metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess}, nil
	}
	return r.present(reply), nil
}

func (s *server) dispatch(r *request) (*object, error) {
	live := s.objects[r.key]
	switch {
	case r.subresource == "scale":
		return s.scale(r, live)
	case r.subresource == "eviction" && live != nil:
		return nil, s.evict(r, live)
	case r.subresource == "eviction":
		return nil, apierrors.NewNotFound(r.resource(), r.name)
	case r.subresource != "" && (r.subresource != "status" || r.method == http.MethodPost):
		return nil, apierrors.NewMethodNotSupported(r.resource(), fmt.Sprintf("ensuretest: %s %s", r.method, r.subresource))
	case r.subresource == "status" && !hasStatus(r.gvk):
		return nil, apierrors.NewNotFound(r.resource(), r.name)
	case r.method == http.MethodPost:
		return s.post(r)
	case r.method == http.MethodDelete && r.name == "":
		return nil, s.deleteAll(r)
	case r.patchType == types.ApplyPatchType && (live != nil || r.subresource == ""):
		return s.apply(r, live)
	case live == nil:
		return nil, apierrors.NewNotFound(r.resource(), r.name)
	case r.method == http.MethodGet:
		return live, nil
	case r.method == http.MethodDelete:
		return nil, s.delete(r, live)
	}
	return s.edit(r, live)
}

// present returns obj in the form that the client asked for.
func (r *request) present(obj *object) *object {
	if !r.metadataOnly {
		return obj
	}
	partial := &object{Object: map[string]any{"metadata": obj.Object["metadata"]}}
	partial.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata"))
	return partial
}
