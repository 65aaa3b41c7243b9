package document

import (
	"context"
	"fmt"
	"io"
)

// A cancelableReader opens and reads a source that may block for ever, such as
// a pipe. It does so in another goroutine, which it abandons if ctx ends.
type cancelableReader struct {
	ctx  context.Context
	open func() (io.ReadCloser, error)

	// An abandoned goroutine owns these two.
	source io.ReadCloser
	buffer []byte

	abandoned bool
}

func (r *cancelableReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	type result struct {
		n   int
		err error
	}
	done := make(chan result)
	go func() {
		n, err := r.fill(min(len(p), 64<<10))
		select {
		case done <- result{n, err}:
		case <-r.ctx.Done():
			if r.source != nil {
				_ = r.source.Close() // nobody is left to hear of an error
			}
			close(done)
		}
	}()
	select {
	case got, delivered := <-done:
		if delivered {
			return copy(p, r.buffer[:got.n]), got.err
		}
	case <-r.ctx.Done():
	}
	r.abandoned = true
	return 0, r.ctx.Err()
}

// fill reads up to size bytes into r.buffer.
func (r *cancelableReader) fill(size int) (n int, err error) {
	defer func() {
		if cause := recover(); cause != nil { // from the caller's own reader, on a goroutine where the caller cannot recover
			err = fmt.Errorf("reading it panicked: %v", cause)
		}
	}()
	if r.source == nil {
		source, err := r.open()
		if err != nil {
			return 0, err
		}
		r.source = source
	}
	if len(r.buffer) < size {
		r.buffer = make([]byte, size)
	}
	return r.source.Read(r.buffer[:size])
}

func (r *cancelableReader) Close() error {
	if r.abandoned || r.source == nil {
		return nil
	}
	return r.source.Close()
}
