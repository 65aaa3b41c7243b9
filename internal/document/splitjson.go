package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

var byteOrderMark = []byte("\ufeff")

// A jsonSplitter cuts a stream of JSON values into pieces, and checks their syntax.
type jsonSplitter struct {
	splitter
	input *meteredReader
	dec   *jsontext.Decoder
	line  int // that dec has reached
}

func (s splitter) splitJSON(text io.Reader) error {
	j := &jsonSplitter{splitter: s, input: &meteredReader{r: text}, line: 1}
	j.dec = jsontext.NewDecoder(j.input, syntaxOnly...)
	for {
		j.input.count = 0
		var err error
		switch kind := j.dec.PeekKind(); {
		case kind == '[' && j.splitting != WholeDocuments:
			err = j.bareList()
		case kind == '{' && j.splitting == KubernetesLists:
			err = j.objectWithItems()
		case kind != 0 && kind != '0':
			err = j.value(false)
		default: // the end, or text that starts no document
			if j.input.r, err = j.splitRest(); j.input.r == nil {
				return err
			}
			j.dec.Reset(j.input, syntaxOnly...)
		}
		if err != nil {
			return err
		}
	}
}

// splitRest handles what follows the last JSON value. When files are joined,
// that may be a byte order mark and more JSON, or "---" and YAML. It returns
// the JSON that is left to split, if there is any.
func (j *jsonSplitter) splitRest() (more io.Reader, err error) {
	line := j.nextLine()
	if j.input.err != nil {
		return nil, j.explain(j.input.err)
	}
	rest := io.MultiReader(bytes.NewReader(bytes.Clone(bytes.TrimLeft(j.dec.UnreadBuffer(), whitespace))), j.input.r)
	start, err := io.ReadAll(io.LimitReader(rest, 100))
	switch {
	case err != nil:
		return nil, fileError(j.file, err)
	case len(start) == 0:
		return nil, nil
	case bytes.HasPrefix(start, byteOrderMark):
		j.line = line
		return io.MultiReader(bytes.NewReader(bytes.TrimLeft(start, "\ufeff")), rest), nil
	case bytes.HasPrefix(start, []byte("---")):
		return nil, j.splitYAML(io.MultiReader(bytes.NewReader(start), rest), line)
	}
	text, _, _ := bytes.Cut(start, []byte{'\n'})
	advice := cmp.Or(adviceFor(text, strayText), fmt.Sprintf("starts no object or list: %.40q", text))
	return nil, &SyntaxError{File: j.file, Line: line, Cause: "not valid JSON: this line " + advice}
}

// nextLine returns the line of the token that was last peeked at.
func (j *jsonSplitter) nextLine() int {
	unread := j.dec.UnreadBuffer()
	return j.line + countLines(unread[:separatorLength(unread)])
}

// readBracket consumes the next token, and returns its line.
func (j *jsonSplitter) readBracket() (line int, err error) {
	j.dec.PeekKind()
	line = j.nextLine()
	if _, err := j.dec.ReadToken(); err != nil {
		return 0, j.explain(err)
	}
	j.line = line
	return line, nil
}

// read returns the next name or value, which is valid until the next read.
func (j *jsonSplitter) read() (value []byte, line int, err error) {
	j.dec.PeekKind()
	line = j.nextLine()
	if value, err = j.dec.ReadValue(); err != nil {
		return nil, 0, j.explain(err)
	}
	j.line = line + countLines(value)
	return value, line, nil
}

// value emits the next value whole.
func (j *jsonSplitter) value(isItem bool) error {
	value, line, err := j.read()
	if err != nil {
		return err
	}
	j.input.count = 0
	return j.emit(piece{text: bytes.Clone(value), line: line, isItem: isItem})
}

// items emits each item of the list that comes next, and returns the list's line.
func (j *jsonSplitter) items() (line int, err error) {
	line, err = j.readBracket()
	for err == nil && j.dec.PeekKind() != ']' {
		err = j.value(true)
	}
	if err == nil {
		_, err = j.readBracket()
	}
	return line, err
}

func (j *jsonSplitter) bareList() error {
	line, err := j.items()
	if err != nil {
		return err
	}
	return j.emit(piece{text: []byte("[]"), line: line})
}

// objectWithItems emits the items of the next object, if it has any, and then
// the rest of the object.
func (j *jsonSplitter) objectWithItems() error {
	line, err := j.readBracket()
	if err != nil {
		return err
	}
	object := []byte{'{'}
	for j.dec.PeekKind() != '}' {
		name, _, err := j.read()
		if err != nil {
			return err
		}
		isItems := string(name) == `"items"`
		object = append(append(object, name...), ':')
		value := []byte("[]")
		if isItems && j.dec.PeekKind() == '[' {
			_, err = j.items()
		} else {
			value, _, err = j.read()
		}
		if err != nil {
			return err
		}
		if object = append(append(object, value...), ','); len(object) > maxDocumentBytes {
			return j.tooLarge(line)
		}
	}
	if _, err := j.readBracket(); err != nil {
		return err
	}
	return j.emit(piece{text: closeBracket(object, '}'), line: line})
}

// explain turns an error of the decoder into one that names the file and line.
func (j *jsonSplitter) explain(err error) error {
	unread := j.dec.UnreadBuffer()
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(j.input.err, errTooLong):
		return j.tooLarge(j.nextLine())
	case j.input.err != nil:
		return fileError(j.file, j.input.err)
	case !isSyntax || errors.Is(err, io.ErrUnexpectedEOF):
		line := j.line + countLines(bytes.TrimRight(unread, whitespace))
		return &SyntaxError{File: j.file, Line: line, Cause: "the JSON ends too soon: the file is cut off, or a bracket is not closed"}
	}
	before := unread[:min(max(syntax.ByteOffset-j.dec.InputOffset(), 0), int64(len(unread)))]
	e := &SyntaxError{File: j.file, Line: j.line + countLines(before), Cause: "not valid JSON: " + syntax.Err.Error()}
	line, _, _ := bytes.Cut(unread[bytes.LastIndexByte(before, '\n')+1:], []byte{'\n'})
	if advice := adviceFor(line, strayText); advice != "" {
		e.Cause += "; this line " + advice
	}
	return e
}

var errTooLong = errors.New("too long")

// A meteredReader fails once count, which its user resets, exceeds the limit on
// a document. It remembers its error, so that it is not taken for one of syntax.
type meteredReader struct {
	r     io.Reader
	count int
	err   error
}

func (m *meteredReader) Read(p []byte) (n int, err error) {
	if m.err == nil && m.count > maxDocumentBytes {
		m.err = errTooLong
	}
	if m.err != nil {
		return 0, m.err
	}
	// Reading far ahead would blur the count. But the decoder moves all of an
	// unfinished value before each read, so a long value gets longer reads.
	p = p[:min(len(p), max(256<<10, m.count/8))]
	n, err = m.r.Read(p)
	for err == nil && n < min(len(p), m.count/8) {
		var more int
		more, err = m.r.Read(p[n:])
		n += more
	}
	m.count += n
	if err != io.EOF {
		m.err = err
	}
	return n, err
}

func countLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }
