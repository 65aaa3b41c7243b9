// Package markdown writes text from clusters and catalogs into Markdown, so that
// a renderer shows the text and never treats it as markup, a link or a mention.
package markdown

import (
	"strings"

	"github.com/opsolve/opsolve/internal/printable"
)

// Text returns s as one line of a paragraph, a heading, a list item or a table cell.
func Text(s string) string {
	s = strings.TrimSpace(printable.Line(s))
	var out strings.Builder
	for i, r := range s {
		if isMarkup(r, s[:i], s[i:]) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// isMarkup reports whether a renderer could act on r, the first character of rest.
func isMarkup(r rune, before, rest string) bool {
	switch r {
	case '\\', '`', '*', '_', '[', ']', '<', '>', '|', '~', '&', '#', '@', '$':
		return true
	case '-', '+', '=': // a list item, a rule or an underline
		return before == ""
	case '.', ')': // "1." starts a numbered list, and "www." a link
		return strings.Trim(before, "0123456789") == "" || strings.HasSuffix(before, "www")
	case ':':
		return strings.HasPrefix(rest, "://")
	}
	return false
}

// Commands returns a fenced block of shell commands, one to a line. The fence is
// longer than any run of backticks inside, so no command can close the block.
func Commands(commands ...string) string {
	var body strings.Builder
	for _, command := range commands {
		body.WriteString(printable.Line(command) + "\n")
	}
	fence := "```"
	for strings.Contains(body.String(), fence) {
		fence += "`"
	}
	return fence + "sh\n" + body.String() + fence + "\n"
}
