package realnode

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Recording is the history of one namespace, around a workload named web.
type Recording struct {
	Start  time.Time
	Length time.Duration
	Frames []Frame // in the order in which the server stored them
}

// A Frame is one version of one object.
type Frame struct {
	At      time.Duration // since the start
	Object  client.Object
	Deleted bool
}

// A file has a header on its first line, and a change on each of the others.
type header struct {
	Start        time.Time `json:"start"`
	Milliseconds int64     `json:"ms"`
	Kubernetes   string    `json:"kubernetes"`
	Runtime      string    `json:"runtime"`
}

type change struct {
	Milliseconds int64           `json:"ms"`
	Object       string          `json:"object"` // "Kind name"
	Deleted      bool            `json:"deleted,omitempty"`
	Patch        json.RawMessage `json:"patch"` // a JSON merge patch on the object's previous version
}

//go:embed testdata
var kept embed.FS

// files returns the recordings that are kept here, or the new ones that make test-node names.
func files() (fs.FS, error) {
	if dir := os.Getenv("WORKLOADKIT_RECORDINGS"); dir != "" {
		return os.DirFS(dir), nil
	}
	return fs.Sub(kept, "testdata")
}

// Names lists the recordings.
func Names() ([]string, error) {
	dir, err := files()
	if err != nil {
		return nil, err
	}
	names, err := fs.Glob(dir, "*.jsonl")
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], ".jsonl")
	}
	return names, err
}

// Load reads a recording.
func Load(name string) (Recording, error) {
	dir, err := files()
	if err != nil {
		return Recording{}, err
	}
	data, err := fs.ReadFile(dir, name+".jsonl")
	if err != nil {
		return Recording{}, err
	}
	lines := json.NewDecoder(bytes.NewReader(data))
	var h header
	if err := lines.Decode(&h); err != nil {
		return Recording{}, fmt.Errorf("recording %s: %w", name, err)
	}
	r := Recording{Start: h.Start, Length: time.Duration(h.Milliseconds) * time.Millisecond}
	latest := versions{}
	for lines.More() {
		frame, err := latest.readFrame(lines)
		if err != nil {
			return Recording{}, fmt.Errorf("recording %s, line %d: %w", name, len(r.Frames)+2, err)
		}
		r.Frames = append(r.Frames, frame)
	}
	return r, nil
}

// versions holds the JSON of each object's latest version, by "Kind name".
type versions map[string][]byte

func (v versions) of(object string) []byte {
	if data, ok := v[object]; ok {
		return data
	}
	return []byte("{}")
}

func (v versions) readFrame(lines *json.Decoder) (Frame, error) {
	var c change
	if err := lines.Decode(&c); err != nil {
		return Frame{}, err
	}
	data, err := jsonpatch.MergePatch(v.of(c.Object), c.Patch)
	if err != nil {
		return Frame{}, err
	}
	v[c.Object] = data
	decoded, _, err := scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil)
	if err != nil {
		return Frame{}, err
	}
	obj, ok := decoded.(client.Object)
	if !ok {
		return Frame{}, fmt.Errorf("%T has no metadata", decoded)
	}
	return Frame{At: time.Duration(c.Milliseconds) * time.Millisecond, Object: obj, Deleted: c.Deleted}, nil
}
