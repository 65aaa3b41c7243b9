// Package printable keeps text from catalogs and objects as text.
package printable

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Line returns s as one line that a terminal only prints. A run of white space
// that breaks the line becomes a space, and what is not graphic is escaped as in Go.
func Line(s string) string {
	if !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var out strings.Builder
	for line := range strings.Lines(s) {
		if line = strings.TrimSpace(line); line != "" && out.Len() > 0 {
			out.WriteByte(' ')
		}
		for _, r := range line {
			switch {
			case r == '\t':
				out.WriteByte(' ')
			case unicode.IsGraphic(r):
				out.WriteRune(r)
			default:
				out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
			}
		}
	}
	return out.String()
}

func unsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return r == utf8.RuneError || !unicode.IsGraphic(r)
}

// Clip returns at most limit bytes of s, cut between characters and ending in
// "..." if anything was left out.
func Clip(s string, limit int) string {
	const ellipsis = "..."
	if len(s) <= limit {
		return s
	}
	end := max(0, limit-len(ellipsis))
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis[:min(len(ellipsis), max(0, limit))]
}

// JSON returns JSON text with the same meaning, in which no string holds a raw
// character that a terminal would act on. Encoders escape only those below a space.
func JSON(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r < 0x7f || unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
