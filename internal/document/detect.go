package document

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// detectJSON tells JSON from YAML, which may also open with a bracket, by the
// start of text. It returns a reader of the whole text.
func detectJSON(text io.Reader) (all io.Reader, isJSON bool, err error) {
	const maxLookahead = 4 << 20 // YAML that looks like JSON for longer is read as JSON
	var start bytes.Buffer
	for size := int64(1 << 10); ; size *= 8 {
		_, err := io.CopyN(&start, text, size-int64(start.Len()))
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return nil, false, err
		}
		isJSON, isCertain := startsAsJSON(start.Bytes())
		if isCertain || atEnd || size >= maxLookahead {
			return io.MultiReader(&start, text), isJSON, nil
		}
	}
}

// startsAsJSON judges by the first value and what follows it. Text that is JSON
// until it breaks off, or until a comment in the style of C, counts as JSON:
// YAML would take the comment for part of a name.
func startsAsJSON(text []byte) (isJSON, isCertain bool) {
	dec := newDecoder(text)
	if kind := dec.PeekKind(); kind != '{' && kind != '[' {
		return false, len(bytes.TrimLeft(text, whitespace)) > 0
	}
	_, err := dec.ReadValue()
	offset := dec.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset = syntax.ByteOffset
	}
	rest := bytes.TrimLeft(text[offset:], whitespace+"\ufeff")
	if len(rest) == 0 || errors.Is(err, io.ErrUnexpectedEOF) {
		return true, false
	}
	continuesAsYAML := strings.IndexByte("-.#:%", rest[0]) >= 0 // with a separator, a comment, a value or a directive
	return rest[0] == '/' || err == nil && !continuesAsYAML, true
}
