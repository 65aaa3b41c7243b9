// Package printable makes text from catalogs and objects safe to show in a
// terminal, by escaping the characters that a terminal would act on.
package printable

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Line returns s as one line with no control characters. A line break and the
// white space around it become one space. Other characters that are not graphic
// are escaped as in Go, such as \x1b.
func Line(s string) string {
	if !strings.ContainsFunc(s, needsEscape) {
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

func needsEscape(r rune) bool {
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
// character that a terminal would act on. JSON encoders escape only the
// ASCII control characters.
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
