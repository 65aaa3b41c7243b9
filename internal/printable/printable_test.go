package printable

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var lines = map[string]struct{ text, want string }{
	"plain":              {` oak "1.0" \ é 樫 `, ` oak "1.0" \ é 樫 `},
	"line breaks":        {"one\r\n\n  two\tthree\n", "one two three"},
	"an escape":          {"\x1b[2Joak\a", `\x1b[2Joak\a`},
	"a carriage return":  {"good\rbad", `good\rbad`},
	"eight-bit controls": {"a\x7f\u009b2J", `a\x7f\u009b2J`},
	"invisible marks":    {"a\u202eb\u2028c", `a\u202eb\u2028c`},
	"not UTF-8":          {"a\x9bb", "a\ufffdb"},
}

func TestLine(t *testing.T) {
	for name, test := range lines {
		t.Run(name, func(t *testing.T) { assert.Equal(t, test.want, Line(test.text)) })
	}
}

func TestClip(t *testing.T) {
	for _, test := range []struct {
		text  string
		limit int
		want  string
	}{
		{"abcdef", 6, "abcdef"},
		{"abcdef", 5, "ab..."},
		{"a樫樫", 6, "a..."},
		{"abcdef", 2, ".."},
		{"abcdef", -1, ""},
	} {
		assert.Equal(t, test.want, Clip(test.text, test.limit), test)
	}
}

func FuzzPrintable(f *testing.F) {
	for _, test := range lines {
		f.Add(test.text, uint8(7))
	}
	f.Add("\U000e0041", uint8(0)) // escaped as a surrogate pair
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		onlyPrints := func(s string) bool {
			return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsGraphic(r) })
		}
		clipped := Clip(Line(text), int(limit))
		require.True(t, onlyPrints(Line(text)) && onlyPrints(clipped))
		require.LessOrEqual(t, len(clipped), int(limit))

		encoded, err := json.Marshal(text)
		require.NoError(t, err)
		safe := JSON(string(encoded))
		require.True(t, onlyPrints(safe))
		require.JSONEq(t, string(encoded), safe)
	})
}
