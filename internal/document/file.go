package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A File is a file or a stream that is yet to be read.
type File struct {
	Name     string // as messages show it
	InFolder bool   // it was found, not asked for by name

	open func() (io.ReadCloser, error)
}

// Stream returns a File that reads r, and does not close it.
func Stream(name string, r io.Reader) File {
	return File{Name: name, open: func() (io.ReadCloser, error) { return io.NopCloser(r), nil }}
}

// HasDataExtension reports whether f's name says that it is JSON or YAML.
func (f File) HasDataExtension() bool {
	switch strings.ToLower(path.Ext(f.Name)) {
	case ".json", ".jsonl", ".ndjson", ".yaml", ".yml":
		return true
	default:
		return false
	}
}

// Documents reads f and yields what [Parse] does, or else why it cannot be read.
func (f File) Documents(ctx context.Context) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		var text []byte
		done := make(chan error, 1)
		go func() { // a pipe may block for ever, and must not hold up the caller
			defer func() {
				if cause := recover(); cause != nil { // from the caller's own reader, where it could not recover
					done <- fmt.Errorf("reading it panicked: %v", cause)
				}
			}()
			var err error
			text, err = f.text()
			done <- err
		}()
		select {
		case <-ctx.Done():
			yield(Document{}, fileError(f.Name, ctx.Err()))
		case err := <-done:
			if err != nil {
				yield(Document{}, fileError(f.Name, err))
				return
			}
			Parse(ctx, f.Name, text)(yield)
		}
	}
}

var errTooLarge = fmt.Errorf("it is past the limit of %d MiB for one file", maxFileBytes>>20)

// text returns the content of f in UTF-8.
func (f File) text() ([]byte, error) {
	r, err := f.open()
	if err != nil {
		return nil, err
	}
	defer r.Close() //nolint:errcheck // it was only read

	var size int64
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			size = info.Size()
		}
	}
	if size > maxFileBytes {
		return nil, errTooLarge
	}
	data, err := readAll(io.LimitReader(r, maxFileBytes+1), size)
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, errTooLarge
	}
	if len(data) > 0 && data[0] >= utf8.RuneSelf { // else there is no byte order mark, and no need for a copy
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return data, err
}

// readAll allocates once if it is told the size.
func readAll(r io.Reader, size int64) ([]byte, error) {
	if size <= 0 {
		return io.ReadAll(r)
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := data.ReadFrom(r)
	return data.Bytes(), err
}

// fileError names the file once, as the user knows it.
func fileError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
