package manifest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/opsolve/opsolve/internal/document"
)

// readFile reads the objects of one file. A Helm template in a folder has none.
func (r *reader) readFile(ctx context.Context, s source) (*content, error) {
	f := &fileReader{reader: r, source: s, all: content{source: s}}
	err := document.Read(ctx, s.File, document.KubernetesLists, f.decodeBatch, f.useBatch)
	if syntax, ok := errors.AsType[*document.SyntaxError](err); ok && s.InFolder() && (syntax.Template || inChart(s)) {
		if at, ok := locate(filepath.ToSlash(s.Name)); !ok || !at.provesGather() { // a must-gather has no templates
			return &content{warnings: []string{s.Name + ": skipped, since it is a template: render it first"}}, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if f.all.documents == 0 && !s.InFolder() && s.origin == fromUser {
		f.all.warnf("%s is empty: if a command wrote it, that command may have failed", s.Name)
	}
	return new(f.all), nil
}

// inChart reports whether a file is among the templates of a Helm chart.
func inChart(s source) bool {
	if s.inArchive { // whose names must never be looked up on disk
		return slices.Contains(strings.Split(s.Path, "/"), "templates")
	}
	for dir := filepath.Dir(absolute(s.Name)); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir) == "templates" {
			_, err := os.Stat(filepath.Join(dir, "..", "Chart.yaml"))
			return err == nil
		}
	}
	return false
}

// A fileReader collects the documents of one file.
//
// The items of a list arrive before the document that holds them, and kubectl
// prints a List's kind last. So items wait until that document shows whether it
// is a List at all and, if it is a SubscriptionList say, what type they have.
type fileReader struct {
	*reader
	source source
	all    content

	waiting content             // the items that state their own type
	untyped []document.Document // the others, not yet decoded
}

// decoded is what one document or item holds.
type decoded struct {
	content
	isItem   bool
	untyped  *document.Document       // an item that does not state its type
	itemType *schema.GroupVersionKind // what a list implies for its items; nil if the document is not a list
}

// decodeBatch runs on several goroutines at once, so it changes nothing in f.
func (f *fileReader) decodeBatch(documents []document.Document) ([]decoded, error) {
	batch := make([]decoded, len(documents))
	for i, d := range documents {
		out := &batch[i]
		out.isItem = d.IsItem
		dec := f.decoderInto(&out.content)
		var err error
		switch gvk := typeOf(d, schema.GroupVersionKind{}); {
		case !d.IsItem:
			out.itemType, err = dec.addDocument(d)
		case gvk.Kind == "" || gvk.Version == "":
			out.untyped, out.keptBytes = &d, int64(len(d.JSON))
		default:
			_, err = dec.add(d, gvk, 1)
		}
		if err != nil {
			return nil, err
		}
	}
	return batch, nil
}

func (f *fileReader) decoderInto(c *content) decoder {
	return decoder{reader: f.reader, source: f.source, content: c}
}

func (f *fileReader) useBatch(batch []decoded) error {
	for i := range batch {
		if err := f.use(&batch[i]); err != nil {
			return err
		}
	}
	switch {
	case f.all.documents+f.waiting.documents > document.MaxPerFile:
		return fmt.Errorf("%s: %w", f.source.Name, document.ErrTooMany)
	case f.all.keptBytes+f.waiting.keptBytes > maxKeptBytes:
		return fmt.Errorf("%s: %w", f.source.Name, errTooMuchKept)
	default:
		return nil
	}
}

func (f *fileReader) use(d *decoded) error {
	if d.isItem {
		f.waiting.include(&d.content)
		if d.untyped != nil {
			f.untyped = append(f.untyped, *d.untyped)
		}
		return nil
	}
	f.all.include(&d.content)
	waiting, untyped := f.waiting, f.untyped
	f.waiting, f.untyped = content{}, nil
	if d.itemType == nil {
		return nil
	}
	for _, item := range untyped {
		waiting.keptBytes -= int64(len(item.JSON))
		if _, err := f.decoderInto(&waiting).add(item, *d.itemType, 1); err != nil {
			return err
		}
	}
	f.all.include(&waiting)
	return nil
}
