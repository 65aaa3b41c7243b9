package audit

import (
	"bytes"
	"cmp"
	"strings"
)

const (
	byteOrderMark = "\ufeff"
	maxLineStart  = 256 // no rule looks further into a line
)

// A TextScanner is written the raw bytes of a file, and finds the forms of text
// that our reader accepts and opm's does not.
//
// opm cuts a YAML file at each line that starts with "---", and wants a blob in
// every part. So a licence comment above the first "---" is a blob with no schema.
type TextScanner struct {
	line  []byte // the start of the current line, of which only the first bytes are kept
	lines int    // how many have ended

	partStart      int // the first line of the current part, or 0 between parts
	partHasContent bool
	startsWithMark bool
	firstSeparator int // its line, or 0
	stray          strayFinder

	found Problem // the first
}

func (s *TextScanner) Write(p []byte) (int, error) {
	s.stray.scan(p)
	for rest := p; len(rest) > 0 && s.found.Text == ""; {
		line, after, ended := bytes.Cut(rest, []byte{'\n'})
		s.line = append(s.line, line[:min(len(line), maxLineStart-len(s.line))]...)
		if rest = after; ended {
			s.endLine()
		}
	}
	return len(p), nil
}

// Finish returns the first problem, without its file, or false if there is none.
// jsonValues is how many JSON values the file has, and 0 if it is YAML.
func (s *TextScanner) Finish(jsonValues int) (Problem, bool) {
	if len(s.line) > 0 {
		s.endLine()
	}
	s.endPart()
	if s.firstSeparator != 0 && jsonValues > 1 {
		s.refuse(s.firstSeparator, `is JSON with a "---" in it`, "remove that line")
	}
	if s.startsWithMark && jsonValues > 1 { // opm then takes the file for one YAML document
		s.refuse(1, "is JSON that starts with a byte order mark", "save it as UTF-8 without one")
	}
	if s.stray.line != 0 && jsonValues > 1 {
		s.refuse(s.stray.line, "has something other than a blob between its blobs", "remove it")
	}
	return s.found, s.found.Text != ""
}

func (s *TextScanner) refuse(line int, text, advice string) {
	if s.found.Text == "" {
		s.found = Problem{Place: Place{Line: line}, Text: text, Advice: advice}
	}
}

func (s *TextScanner) endLine() {
	line := s.line
	s.line = s.line[:0]
	s.lines++
	if s.lines == 1 {
		s.checkEncoding(string(line))
	}
	if rest, isSeparator := bytes.CutPrefix(line, []byte("---")); isSeparator {
		s.firstSeparator = cmp.Or(s.firstSeparator, s.lines)
		if !isBlank(rest) {
			s.refuse(s.lines, `has text after a "---"`, "move that text to the next line")
		}
		if s.partStart == 0 {
			s.partStart = s.lines
		} else {
			s.endPart()
		}
		return
	}

	line, hasMark := bytes.CutPrefix(line, []byte(byteOrderMark))
	if s.partStart == 0 {
		s.partStart = s.lines
	} else if hasMark {
		s.refuse(s.lines, "has a byte order mark inside, as when files are joined", "remove the mark")
	}
	if s.partHasContent || isBlank(line) || line[0] == '%' || bytes.HasPrefix(line, []byte("---")) {
		return
	}
	switch first, _, _ := strings.Cut(strings.TrimSpace(string(line)), " "); {
	case first == "-" || first[0] == '[':
		s.refuse(s.lines, "holds a list", "write the blobs one after another, with no list around them")
	case first != "null" && first != "~" && first != "...":
		s.partHasContent = true
	}
}

func (s *TextScanner) checkEncoding(start string) {
	switch {
	case strings.HasPrefix(start, "\x1f\x8b"), strings.HasPrefix(start, "\xfd7zXZ"):
		s.refuse(1, "is compressed", "unpack it")
	case strings.HasPrefix(start, "\xff\xfe"), strings.HasPrefix(start, "\xfe\xff"):
		s.refuse(1, "is UTF-16", "save it as UTF-8")
	}
	s.startsWithMark = strings.HasPrefix(start, byteOrderMark)
}

func (s *TextScanner) endPart() {
	if s.partStart != 0 && !s.partHasContent {
		s.refuse(s.partStart, "has a YAML document that is empty or only a comment", `remove those lines, or the "---" that sets them apart`)
	}
	s.partStart, s.partHasContent = 0, false
}

// isBlank reports whether a line is only white space and a comment.
func isBlank(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}
