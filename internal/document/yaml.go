package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v4"
)

func parseYAML(ctx context.Context, file string, text []byte, emit func(Document) bool) error {
	input := &meter{ctx: ctx, rest: withoutIcons(text)}
	loader, err := yaml.NewLoader(input)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	var c converter
	for {
		var root yaml.Node
		input.marks, input.size = 0, 0
		err := loader.Load(&root)
		if err == nil {
			err = c.document(&root)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case input.isSpent():
			cause := fmt.Sprintf("a YAML document is past the limit of %d entries or %d MiB: split it, or save it as JSON", maxYAMLMarks, maxYAMLBytes>>20)
			return &SyntaxError{File: file, Cause: cause}
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return yamlError(file, text, err)
		case !emit(Document{File: file, Line: c.line, JSON: bytes.Clone(c.out), FromYAML: true}):
			return nil
		}
	}
}

// A meter feeds the YAML parser, which builds a whole document in memory at
// some 200 bytes a node and cannot be stopped in any other way. It counts the
// marks that can introduce a node or a comment, and so bounds their number.
type meter struct {
	ctx  context.Context
	rest []byte

	marks, size int // of the current document
}

var marks = []string{":", ",", "[", "{", "?", "#", "- ", "-\t", "-\n", "-\r", "-\xc2", "-\xe2"} // a dash, then any space or break

func (m *meter) isSpent() bool { return m.marks > maxYAMLMarks || m.size > maxYAMLBytes }

func (m *meter) Read(p []byte) (int, error) {
	if len(m.rest) == 0 || m.isSpent() || m.ctx.Err() != nil {
		return 0, io.EOF // parseYAML knows which it was
	}
	n := copy(p, m.rest)
	if m.size+len(m.rest) > maxYAMLMarks { // else too few bytes are left to reach the limit
		for _, mark := range marks {
			m.marks += bytes.Count(p[:n], []byte(mark))
		}
	}
	m.rest, m.size = m.rest[n:], m.size+n
	return n, nil
}
