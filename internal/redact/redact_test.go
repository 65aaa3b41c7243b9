package redact_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/opsolve/opsolve/internal/redact"
)

func TestURLs(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:secret@example.com/x":          "https://***@example.com/x",
		"a/b=docker://me:se/cr@et@example.com/x:1": "a/b=docker://***@example.com/x:1",
		"docker://me:secret@example.com@sha256:ab": "docker://***@example.com@sha256:ab",
		"docker://example.com/x@sha256:ab":         "docker://example.com/x@sha256:ab",
		"see https://example.com or me@example":    "see https://example.com or me@example",
		"http://a:b@x and http://c:d@y":            "http://***@x and http://***@y",
	} {
		assert.Equal(t, want, redact.URLs(text))
	}
}
