package markdown_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/opsolve/opsolve/internal/markdown"
)

func TestText(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{"plain", "etcd.v1.0.0 is up-to-date (really): yes", "etcd.v1.0.0 is up-to-date (really): yes"},
		{"emphasis and code", "*a* _b_ `c`", "\\*a\\* \\_b\\_ \\`c\\`"},
		{"an image", "![x](y)", `!\[x\](y)`},
		{"HTML", "<b>&amp;", `\<b\>\&amp;`},
		{"a bare link", "https://a.example www.a.example", `https\://a.example www\.a.example`},
		{"a table cell", "a|b", `a\|b`},
		{"a new line with a heading", "a\n# b", `a \# b`},
		{"a list item", "  - a", `\- a`},
		{"a numbered item", "12. a", `12\. a`},
		{"a terminal's escape", "\x1b[2J", `\\x1b\[2J`},
	} {
		t.Run(test.name, func(t *testing.T) { assert.Equal(t, test.want, markdown.Text(test.text)) })
	}
}

func TestCommands(t *testing.T) {
	assert.Equal(t, "```sh\na\nb\n```\n", markdown.Commands("a", "b"))
	assert.Equal(t, "`````sh\necho '````'\n`````\n", markdown.Commands("echo '````'"))
}
