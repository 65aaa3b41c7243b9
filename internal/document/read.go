package document

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
)

// Read calls decode on batches of the documents of f, several batches at once,
// and then use on the results, one at a time and in the order of the file. It
// skips empty documents.
//
// It stops at the error that comes first in the file, whatever the timing. Bad
// syntax gives a [*SyntaxError]. No call is still running when Read returns.
func Read[T any](ctx context.Context, f File, splitting Splitting, decode func([]Document) (T, error), use func(T) error) error {
	text, closer, err := f.openText(ctx)
	if err != nil {
		return fileError(f.Name, err)
	}
	defer closer.Close() //nolint:errcheck // it was only read

	p := &pipeline[T]{ctx: ctx, file: f.Name, decode: decode, use: use}
	splitErr := splitter{file: f.Name, splitting: splitting, emit: p.add}.split(text)
	if err := p.finish(); err != nil {
		return err // from a piece before the place where splitting stopped
	}
	return splitErr
}

// Documents yields the whole documents of f, and then any error that [Read] returns.
func (f File) Documents(ctx context.Context) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		stopped := errors.New("stopped")
		err := f.Each(ctx, WholeDocuments, func(d Document) error {
			if !yield(d, nil) {
				return stopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(Document{}, err)
		}
	}
}

// Each is [Read] for a caller that decodes nothing in parallel.
func (f File) Each(ctx context.Context, splitting Splitting, use func(Document) error) error {
	unchanged := func(documents []Document) ([]Document, error) { return documents, nil }
	return Read(ctx, f, splitting, unchanged, func(documents []Document) error {
		for _, d := range documents {
			if err := use(d); err != nil {
				return err
			}
		}
		return nil
	})
}

const (
	batchBytes   = 256 << 10 // of text, after which a batch is started
	batchPieces  = 512
	runningBytes = 8 << 20 // of text in running batches, after which splitting waits
)

// A pipeline parses and decodes batches of pieces, each in its own goroutine.
// Only the goroutine that called Read changes the pipeline, apart from specs.
type pipeline[T any] struct {
	ctx    context.Context
	file   string
	decode func([]Document) (T, error)
	use    func(T) error

	specs   specCache
	filling batch[T]
	running []*batch[T] // oldest first

	pieces, aliasBytes int   // in the file so far
	err                error // the first
}

type batch[T any] struct {
	pieces []piece
	size   int
	done   chan struct{} // closed once the fields below are set

	result     T
	aliasBytes int
	decodeErr  error
	parseErr   error // result then covers the documents before it
}

func (p *pipeline[T]) add(next piece) error {
	if err := p.ctx.Err(); err != nil {
		return fileError(p.file, err)
	}
	if p.pieces++; p.pieces > MaxPerFile {
		return fmt.Errorf("%s:%d: %w", p.file, next.line, ErrTooMany)
	}
	p.filling.pieces = append(p.filling.pieces, next)
	p.filling.size += len(next.text)
	if p.filling.size >= batchBytes || len(p.filling.pieces) == batchPieces {
		p.start()
	}
	for p.isFull() {
		p.useOldest()
	}
	return p.err
}

func (p *pipeline[T]) isFull() bool {
	size := 0
	for _, b := range p.running {
		size += b.size
	}
	return size > runningBytes || len(p.running) > 2*runtime.GOMAXPROCS(0)
}

func (p *pipeline[T]) start() {
	b := new(p.filling)
	p.filling, b.done = batch[T]{}, make(chan struct{})
	p.running = append(p.running, b)
	go func() {
		defer close(b.done)
		var documents []Document
		documents, b.aliasBytes, b.parseErr = parseAll(p.file, b.pieces, &p.specs)
		b.result, b.decodeErr = p.decode(documents)
	}()
}

// parseAll returns the documents of the pieces, up to the first error.
func parseAll(file string, pieces []piece, specs *specCache) (documents []Document, aliasBytes int, err error) {
	for _, p := range pieces {
		parsed, expanded, err := p.parse(file, specs)
		for _, d := range parsed {
			if d.JSON.Kind() != 'n' {
				documents = append(documents, d)
			}
		}
		if aliasBytes += expanded; err != nil || aliasBytes > maxAliasBytes {
			return documents, aliasBytes, err
		}
	}
	return documents, aliasBytes, nil
}

// useOldest waits for the oldest batch, and uses its result unless there was an error before.
func (p *pipeline[T]) useOldest() {
	b := p.running[0]
	p.running[0], p.running = nil, p.running[1:]
	<-b.done
	if p.err = cmp.Or(p.err, b.decodeErr); p.err != nil {
		return
	}
	p.err = cmp.Or(p.use(b.result), b.parseErr)
	if p.aliasBytes += b.aliasBytes; p.err == nil && p.aliasBytes > maxAliasBytes {
		p.err = &SyntaxError{File: p.file, Cause: errAliases.Error()}
	}
}

// finish decodes and uses all that is left, and returns the first error.
func (p *pipeline[T]) finish() error {
	if p.err == nil && len(p.filling.pieces) > 0 {
		p.start()
	}
	for len(p.running) > 0 {
		p.useOldest()
	}
	return p.err
}
