package checksum_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workloadkit/workloadkit/checksum"
)

func TestWhatIsRequired(t *testing.T) {
	const (
		volume  = "\nvolumes: [{name: v, secret: {secretName: db}}]"
		items   = "\nvolumes: [{name: v, secret: {secretName: db, items: [{key: user}, {key: password}]}}]"
		mounted = `containers: [{volumeMounts: [{name: v}]}]`
	)
	db := []checksum.MissingInput{{Kind: "Secret", Name: "db"}}
	optional := func(keys ...string) options { return options{checksum.OptionalSecret("db", keys...)} }
	tests := []struct {
		name, spec string
		opts       options
		have       objects
		want       []checksum.MissingInput
	}{
		{name: "a volume that nothing mounts", spec: noReferences + volume},
		{name: "its keys", spec: noReferences + items, have: objects{secret("db")}},
		{name: "its projected sources", spec: `volumes: [{name: v, projected: {sources: [{configMap: {name: a}}, {secret: {name: b}}]}}]`},
		{name: "its driver's credentials", spec: `volumes: [{name: v, csi: {nodePublishSecretRef: {name: db}}}]`},
		{name: "beside a mounted one", spec: mounted + "\nvolumes: [{name: u, configMap: {name: a}}, {name: v, secret: {secretName: db}}]", want: db},
		{name: "of a Secret that a variable needs", spec: wholeSecret + items, want: db},
		{name: "a container's mount", spec: mounted + volume, want: db},
		{name: "an init container's mount", spec: `initContainers: [{volumeMounts: [{name: v}]}]` + volume, want: db},
		{name: "an ephemeral container's mount", spec: `ephemeralContainers: [{volumeMounts: [{name: v}]}]` + volume, want: db},
		{name: "a device", spec: `containers: [{volumeDevices: [{name: v}]}]` + volume, want: db},

		{name: "an optional Secret", spec: wholeSecret, opts: optional()},
		{name: "has optional keys", spec: passwordOnly, opts: optional(), have: objects{secret("db")}},
		{name: "an optional key", spec: passwordOnly, opts: optional("password")},
		{name: "leaves other keys required", spec: mounted + items, opts: optional("password"), have: objects{secret("db")},
			want: []checksum.MissingInput{{Kind: "Secret", Name: "db", Exists: true, Keys: []string{"user"}}}},
		{name: "leaves the whole object required", spec: wholeSecret, opts: optional("password"), want: db},
		{name: "an included object", spec: noReferences, opts: options{checksum.OptionalConfigMap("a"), checksum.IncludeConfigMap("a", "k")}},
		{name: "another kind", spec: wholeSecret, opts: options{checksum.OptionalConfigMap("db")}, want: db},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			err := checksum.Stamp(t.Context(), clientWith(tt.have...), shop, pod(t, tt.spec), tt.opts...)
			missing := &checksum.MissingError{}
			if !errors.As(err, &missing) {
				must(t, err)
			}
			if diff := cmp.Diff(tt.want, missing.Inputs); diff != "" {
				t.Errorf("missing (-want +got):\n%s", diff)
			}
		})
	}
}

func TestOptionalInputsCountOnceTheyExist(t *testing.T) {
	c := clientWith(secret("db", "password=a"))
	want := stamp(t, c, wholeSecret)
	tests := []struct {
		name, spec string
		opts       options
	}{
		{"a volume that nothing mounts", `volumes: [{name: v, secret: {secretName: db}}]`, nil},
		{"an optional Secret", wholeSecret, options{checksum.OptionalSecret("db")}},
		{"an optional key", passwordOnly, options{checksum.OptionalSecret("db", "password")}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			tracker := &checksum.Tracker{}
			absent := stamp(t, clientWith(), tt.spec, append(tt.opts, checksum.Track(tracker, owner("web")))...)
			if got := woken(tracker.Secrets(), secret("db"), secret("db")); len(got) != 1 {
				t.Errorf("the Secret woke %v, want its owner", got)
			}
			if got := stamp(t, c, tt.spec, tt.opts...); got != want || got == absent {
				t.Errorf("got %s, and %s without the Secret; want %s only with it", got, absent, want)
			}
		})
	}
	if got := stamp(t, c, noReferences, checksum.OptionalSecret("db")); got != "" {
		t.Errorf("the option added an input: %s", got)
	}
}
