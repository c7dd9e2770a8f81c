package wiring

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// slimLists is the transport of the inputs' cache. An informer decodes a whole list before its transform
// drops anything, and kubectl apply keeps each Secret in an annotation. So this drops those while the reply arrives.
type slimLists struct{ next http.RoundTripper }

func (s slimLists) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Query().Has("watch") {
		return s.next.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	request.Header.Set("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1") // protobuf cannot be read piecemeal
	reply, err := s.next.RoundTrip(request)
	if err != nil || reply.StatusCode != http.StatusOK {
		return reply, err
	}
	defer reply.Body.Close()
	slim, err := readSlimList(json.NewDecoder(reply.Body))
	if err != nil {
		return nil, fmt.Errorf("reading a list of metadata: %w", err)
	}
	reply.Body, reply.ContentLength = io.NopCloser(bytes.NewReader(slim)), int64(len(slim))
	return reply, nil
}

// A slimItem has what keepIdentity keeps.
type slimItem struct {
	metav1.TypeMeta
	Metadata struct {
		Namespace       string            `json:"namespace"`
		Name            string            `json:"name"`
		UID             types.UID         `json:"uid"`
		ResourceVersion string            `json:"resourceVersion"`
		Labels          map[string]string `json:"labels,omitempty"`
	} `json:"metadata"`
}

func readSlimList(decoder *json.Decoder) ([]byte, error) {
	list := map[string]any{}
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var name json.Token
		var value any
		if name, err = decoder.Token(); name == "items" {
			value, err = readSlimItems(decoder)
		} else if err == nil {
			err = decoder.Decode(&value)
		}
		list[fmt.Sprint(name)] = value
	}
	if err == nil {
		_, err = decoder.Token() // a reply that is cut short lacks the last brace
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(list)
}

func readSlimItems(decoder *json.Decoder) (items []slimItem, _ error) {
	if bracket, err := decoder.Token(); bracket == nil {
		return nil, err
	}
	for decoder.More() {
		var item slimItem
		if err := decoder.Decode(&item); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := decoder.Token()
	return items, err
}
