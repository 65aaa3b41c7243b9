package document_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A space after "icon:" means nothing in YAML, but keeps the icon whole.
func TestShortenedIconsChangeNothingElse(t *testing.T) {
	const data = "iVBO+/=="
	pieces := []string{
		"\nicon:\n  base64data: " + data, "\nicon:\n  base64data: ", "\n  mediatype: png", "\n    more", "\nname: a", "\n---", "\n- item",
		" # note", ": x", "'", "\r", "\nnested:\n  icon:\n    base64data: kept",
	}
	outcome := func(text string) string {
		documents, err := parse(t.Context(), text)
		return fmt.Sprint(documents, err)
	}
	require.Equal(t, `[2:{"icon":{"base64data":"A"}}] <nil>`, outcome(pieces[0]))

	random := rand.New(rand.NewPCG(1, 0))
	short := strings.NewReplacer(data, "A")
	for range 3000 {
		var text strings.Builder
		for range 1 + random.IntN(6) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		whole := strings.ReplaceAll(text.String(), "\nicon:\n", "\nicon: \n")
		require.Equal(t, short.Replace(outcome(whole)), short.Replace(outcome(text.String())), "%q", &text)
	}
}
