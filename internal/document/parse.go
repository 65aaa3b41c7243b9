package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// A SyntaxError says where a file stops being JSON or YAML that can be read.
type SyntaxError struct {
	File  string
	Line  int // 0 if unknown
	Cause string
	// Template reports a {{ }} action at the fault, as in a Helm chart.
	Template bool
}

func (e *SyntaxError) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// Parse yields the documents of a stream of JSON or YAML in UTF-8, but not the
// empty ones. It ends at the first error, which is a [*SyntaxError], [ErrTooMany] or ctx's.
// The icon of a package in YAML may be left out.
func Parse(ctx context.Context, file string, text []byte) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		count := 0
		emit := func(d Document) bool {
			if count++; count > MaxPerFile {
				yield(Document{}, fmt.Errorf("%s: %w", d.Place(), ErrTooMany))
				return false
			}
			return d.JSON.Kind() == 'n' || yield(d, nil)
		}
		parse := parseYAML
		if isJSON(text) {
			parse = parseJSON
		}
		if err := parse(ctx, file, text, emit); err != nil {
			yield(Document{}, err)
		}
	}
}

const whitespace = " \t\r\n"

// isJSON tells JSON from YAML, which may also open with a bracket, by the first
// value and what follows it. Text that is JSON until it breaks off, or until a
// comment in the style of C, counts as JSON: YAML would take the comment for
// part of a name.
func isJSON(text []byte) bool {
	dec := newDecoder(text)
	if kind := dec.PeekKind(); kind != '{' && kind != '[' {
		return false
	}
	_, err := dec.ReadValue()
	offset := dec.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset = syntax.ByteOffset
	}
	rest := bytes.TrimLeft(text[offset:], whitespace)
	if len(rest) == 0 || rest[0] == '/' || errors.Is(err, io.ErrUnexpectedEOF) {
		return true
	}
	return err == nil && (rest[0] == '{' || rest[0] == '[')
}

func parseJSON(ctx context.Context, file string, text []byte, emit func(Document) bool) error {
	dec := newDecoder(text)
	line, counted := 1, 0
	for ctx.Err() == nil {
		value, err := readValue(dec, text)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return jsonError(file, text, err)
		}
		start := int(dec.InputOffset()) - len(value)
		line += countLines(text[counted:start])
		counted = start
		if !emit(Document{File: file, Line: line, JSON: value}) {
			return nil
		}
	}
	return ctx.Err()
}

func jsonError(file string, text []byte, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return &SyntaxError{File: file, Line: 1 + countLines(bytes.TrimRight(text, whitespace)), Cause: "the JSON ends too soon: the file is cut off, or a bracket is not closed"}
	}
	return &SyntaxError{File: file, Line: 1 + countLines(text[:syntax.ByteOffset]), Cause: "not valid JSON: " + syntax.Err.Error()}
}

func countLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }
