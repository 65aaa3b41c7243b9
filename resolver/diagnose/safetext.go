package diagnose

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/opsolve/opsolve/internal/printable"
)

// quoted matches a string in double quotes, also one whose quotes are escaped.
const quoted = `(?:"(?:[^"\\]|\\.)*"|\\".*?\\")`

// secrets match the places where Kubernetes' error messages repeat the content of
// a Secret or of an environment variable. The first group is the text to keep.
var secrets = []*regexp.Regexp{
	// spec.containers[0].env[1].value: Invalid value: "hunter2"
	regexp.MustCompile(`((?:env\[\d+\]\.value|\b(?:stringD|d)ata(?:\[[^\]]*\]|\.[\w.-]+)?): Invalid value: )(?:` + quoted + `|\S*[^\s:])`),
	// An object printed as Go or JSON: Value:"hunter2" or "value":"hunter2"
	regexp.MustCompile(`(\bValue:|"value\\?": ?)` + quoted),
	regexp.MustCompile(`("(?:stringD|d)ata\\?": ?|\b(?:String)?Data:map\[string\][\w\[\]]+)\{[^}]*\}`),
	// A password in a URL, as in a proxy's address.
	regexp.MustCompile(`(://[^\s/:@]*:)[^\s/@]+@`),
}

// safeText returns text as one printable line that shows no secret.
func safeText(text string) string {
	text = printable.Line(text)
	for _, secret := range secrets {
		text = secret.ReplaceAllString(text, "${1}(hidden)")
	}
	return text
}

// sentence starts text with a capital and ends it with a full stop.
func sentence(text string) string {
	text = strings.TrimRight(strings.TrimSpace(text), ".:")
	if text == "" {
		return ""
	}
	r, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(r)) + text[size:] + "."
}

// joined joins the parts that are not empty, as in "Unschedulable: no node fits".
func joined(parts ...string) string {
	return strings.Join(filtered(parts, func(part string) bool { return part != "" }), ": ")
}
