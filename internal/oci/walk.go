package oci

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
)

const (
	defaultMaxUnpackedBytes = 8 << 30 // vendors' catalog images unpack to between 1 and 3 GB
	maxScans                = 10
	// maxNameBytes limits the memory for the names of the folder's files. Each
	// name also counts nameOverhead for itself and for each folder in it.
	maxNameBytes = 64 << 20
	nameOverhead = 32
	maxPathBytes = 4096 // as on Linux
)

// WalkOptions configure [Image.Walk].
type WalkOptions struct {
	// MaxUnpackedBytes limits the layers together. Zero means 8 GiB.
	MaxUnpackedBytes int64
	// Progress, if set, is called with the stored bytes of the layers that were
	// read, and of all that may have to be. Its last call has done == total.
	Progress func(done, total int64)
}

// A VisitFunc receives a file. The name is a slash-separated path from the
// folder that is walked, and the content is valid only until the function returns.
type VisitFunc func(name string, content io.Reader)

// Walk calls visit for each file below a folder of the image, as a container
// would see it: whiteouts are applied and links are followed. Reading a link
// that leads nowhere fails.
//
// Files come in no useful order, and if a name comes twice, the later file
// counts. A layer's digest is known only at its end, so if Walk fails, the caller
// must discard all that it was given.
//
// Layers are read from the top down, and only until none below can add a file.
// A stream cannot go back, so the targets of links take another scan of the layers.
func (i *Image) Walk(ctx context.Context, folder string, options WalkOptions, visit VisitFunc) error {
	options.MaxUnpackedBytes = cmp.Or(options.MaxUnpackedBytes, defaultMaxUnpackedBytes)
	if options.Progress == nil {
		options.Progress = func(int64, int64) {}
	}
	w := &walk{image: i, options: options, visit: visit, pending: map[int]targets{}}
	w.request(len(i.Manifest.Layers), path.Join("/", folder), rootName)

	for scans := 0; len(w.pending) > 0; scans++ {
		if scans == maxScans {
			return errorOf(ErrTooLarge, "the links in its folder %.200q form a loop, or need more than %d scans of its layers", folder, maxScans)
		}
		layers := slices.Max(slices.Collect(maps.Keys(w.pending)))
		wanted := w.pending[layers]
		delete(w.pending, layers)
		if err := w.scanLayers(ctx, layers, wanted); err != nil {
			return err
		}
	}
	options.Progress(w.downloaded, w.downloaded)
	return nil
}

// rootName is the name under which the walked folder itself is wanted.
const rootName = "."

// targets maps paths in the image to the names that they are visited under.
// A walk of /configs starts with {"/configs": ["."]}. If it finds that
// /configs/a.json links to /data/b.json, it next wants {"/data/b.json": ["a.json"]}.
type targets map[string][]string

// A walk is the state of one call of Walk.
type walk struct {
	image   *Image
	options WalkOptions
	visit   VisitFunc

	// pending is what later scans must look for, by how many layers they cover,
	// counted from the bottom. A hard link ignores the layers above its own.
	pending    map[int]targets
	downloaded int64
	nameBytes  int
}

func (w *walk) request(layers int, target, name string) {
	if w.pending[layers] == nil {
		w.pending[layers] = targets{}
	}
	w.pending[layers][target] = append(w.pending[layers][target], name)
}

// scanLayers visits the wanted paths in the given number of bottom layers.
func (w *walk) scanLayers(ctx context.Context, count int, wanted targets) error {
	layers := w.image.Manifest.Layers[:count]
	total := w.downloaded
	for _, layer := range layers {
		total += layer.Size
	}
	progress := func(size int64) {
		if w.downloaded += size; size > 0 && w.downloaded < total {
			w.options.Progress(w.downloaded, total)
		}
	}

	s := newScan(w, wanted)
	for s.layer = count - 1; s.layer >= 0 && !s.complete(); s.layer-- {
		s.current = newMask()
		if err := w.image.readLayer(ctx, layers[s.layer], &s.unpacked, progress, s.addEntry); err != nil {
			return fmt.Errorf("layer %s: %w", layers[s.layer].Digest, err)
		}
		s.upper.merge(s.current)
	}
	return s.reportMissing()
}
