package wiring

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestSlimList(t *testing.T) {
	const item = `{"metadata": {"name": "a", "labels": {"l": "1"}, "annotations": {"large": "x"}}}`
	for reply, want := range map[string]string{
		`{"metadata": {"continue": "c"}, "items": [` + item + `]}`: `{"items":[{"metadata":{"namespace":"","name":"a","uid":"","resourceVersion":"","labels":{"l":"1"}}}],"metadata":{"continue":"c"}}`,
		`{"items": null, "kind": "List"}`:                          `{"items":null,"kind":"List"}`,
		`{"items": [` + item:                                       "",
		`{"items": [` + item + `]`:                                 "",
		``:                                                         "",
	} {
		if got, err := readSlimList(json.NewDecoder(strings.NewReader(reply))); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %s, %v", reply, got, err)
		}
	}
}
