package audit

// A strayFinder is given the bytes of a file of JSON objects, and finds the first
// text between them, such as the "null" that jq prints for a missing field.
type strayFinder struct {
	depth             int
	inString, escaped bool

	lines int // how many have ended
	line  int // of the stray text, or 0
}

func (f *strayFinder) scan(text []byte) {
	for _, c := range text {
		switch {
		case f.line != 0:
			return
		case f.escaped:
			f.escaped = false
		case f.inString:
			f.inString, f.escaped = c != '"', c == '\\'
		case c == '\n':
			f.lines++
		case c == '{':
			f.depth++
		case f.depth == 0 && c != ' ' && c != '\t' && c != '\r':
			f.line = f.lines + 1
		case c == '}':
			f.depth--
		case c == '"':
			f.inString = true
		}
	}
}
