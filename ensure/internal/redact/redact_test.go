package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestRedact(t *testing.T) {
	asJSON := func(text string) string {
		data, _ := json.Marshal(text)
		return string(data[1 : len(data)-1])
	}
	spellings := map[string]func(string) string{
		"as it is":             func(text string) string { return text },
		"trimmed":              strings.TrimSpace,
		"as JSON":              asJSON,
		"as JSON within JSON":  func(text string) string { return asJSON(asJSON(text)) },
		"as PHP writes JSON":   func(text string) string { return strings.ReplaceAll(asJSON(text), "/", `\/`) },
		"quoted by Go":         func(text string) string { return strings.Trim(strconv.QuoteToASCII(text+"."), `".`) },
		"in a URL":             url.QueryEscape,
		"as HTML":              html.EscapeString,
		"in base64":            func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
		"in hex":               func(text string) string { return hex.EncodeToString([]byte(text)) },
		"as Go prints a slice": func(text string) string { return strings.Trim(fmt.Sprintf("%d", []byte(text)), "[]") },
		"cut short":            func(text string) string { return text[:min(len(text), 14)] },
	}
	for _, value := range []string{`p<a>&"s`, "é/😀\\n%41+ x", "hunter2\n", "-----BEGIN KEY-----\nMIIEvQIBADANBg/kqhk\n"} {
		r := newRedactor([]string{base64.StdEncoding.EncodeToString([]byte(value))})
		for name, spell := range spellings {
			if got := r.Text("denied [" + spell(value) + "]: too weak"); got != "denied [<redacted>]: too weak" {
				t.Errorf("%q %s: got %q", value, name, got)
			}
		}
	}
}

func TestRedactFindsAPasswordInsideAValue(t *testing.T) {
	for _, value := range []string{"postgres://app:hunter2@db/shop", "host=db password=hunter2 port=1", `{"apiKey": "hunter2"}`} {
		r := newRedactor([]string{base64.StdEncoding.EncodeToString([]byte(value))})
		if got := r.Text("[hunter2] is too weak"); got != "[<redacted>] is too weak" {
			t.Errorf("%s: got %q", value, got)
		}
	}
}

func TestSecretsHasEveryValue(t *testing.T) {
	secret := &unstructured.Unstructured{Object: map[string]any{
		"type": "Opaque", "data": map[string]any{"a": "c3RvcmVk"}, "stringData": map[string]any{"b": "as text"}, "strinData": "mistyped",
	}}
	secret.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: `{"kind":"Secret","stringData":{"a":"older"}}`})
	got := Secrets(secret).Text("Secret Opaque: c3RvcmVk, stored, as text, YXMgdGV4dA==, mistyped, older")
	if want := "Secret Opaque: " + strings.Repeat("<redacted>, ", 5) + "<redacted>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
