package image

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/opsolve/opsolve/entity"
)

const (
	defaultMaxCacheBytes = 1 << 30
	entrySuffix          = ".catalog"
	// abandonedAfter is the age at which a temporary file is taken to be left by a killed process.
	abandonedAfter = time.Hour
)

// ownFile matches entries and their temporary files. The user chooses the
// folder, so any other file in it must be left alone.
var ownFile = regexp.MustCompile(`^[0-9a-f]{64}\.(catalog|\d+\.tmp)$`)

// A diskCache keeps catalogs in a folder, one file each. Processes share it
// without locks: an entry is renamed into place only when it is whole, and two
// writers of one key write the same catalog.
type diskCache struct {
	folder   string // empty if the cache is off
	maxBytes int64
	logger   *slog.Logger
}

func newDiskCache(options Options) diskCache {
	c := diskCache{folder: options.CacheDir, maxBytes: cmp.Or(options.MaxCacheBytes, defaultMaxCacheBytes), logger: options.Logger}
	if options.NoCache {
		c.folder = ""
	} else if c.folder == "" {
		if base, err := os.UserCacheDir(); err != nil {
			c.logger.Warn("catalog images are not cached", "error", err)
		} else {
			c.folder = filepath.Join(base, "opsolve", "catalogs")
		}
	}
	return c
}

func (c diskCache) path(key string) string { return filepath.Join(c.folder, key+entrySuffix) }

// get returns the catalog stored under key. A damaged entry counts as missing.
func (c diskCache) get(key string) (spec entity.CatalogSpec, ok bool) {
	if c.folder == "" {
		return spec, false
	}
	file, err := os.Open(c.path(key))
	if err == nil {
		defer file.Close() //nolint:errcheck // it was only read
		spec, err = readEntry(file, key)
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			c.logger.Warn("a cached catalog cannot be read, so its image is pulled again", "file", c.path(key), "error", err)
		}
		return entity.CatalogSpec{}, false
	}
	_ = os.Chtimes(c.path(key), time.Time{}, time.Now()) // marks it as used, unless the cache is read-only
	return spec, true
}

// put stores a catalog under key, and brings the cache back within its bound.
func (c diskCache) put(key string, spec entity.CatalogSpec) {
	if c.folder == "" {
		return
	}
	if err := errors.Join(c.write(key, spec), c.trim()); err != nil {
		c.logger.Warn("the cache of catalog images cannot be updated", "folder", c.folder, "error", err)
	}
}

func (c diskCache) write(key string, spec entity.CatalogSpec) error {
	if err := os.MkdirAll(c.folder, 0o700); err != nil { // a catalog may be private
		return err
	}
	file, err := os.CreateTemp(c.folder, key+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // after the rename there is nothing to remove
	if err := errors.Join(writeEntry(file, key, spec), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), c.path(key))
}

// trim keeps the most recently used entries that fit the bound. It deletes the
// others, and abandoned temporary files.
func (c diskCache) trim() error {
	listing, err := os.ReadDir(c.folder)
	if err != nil {
		return err
	}
	var files []fs.FileInfo
	for _, item := range listing {
		// Info fails if another process has just deleted the file.
		if info, err := item.Info(); err == nil && ownFile.MatchString(item.Name()) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })

	room := c.maxBytes
	var errs []error
	for _, file := range files {
		switch isEntry := filepath.Ext(file.Name()) == entrySuffix; {
		case isEntry && file.Size() <= room:
			room -= file.Size()
		case isEntry || time.Since(file.ModTime()) > abandonedAfter:
			if err := os.Remove(filepath.Join(c.folder, file.Name())); !errors.Is(err, fs.ErrNotExist) {
				errs = append(errs, err)
			}
		}
	}
	return errors.Join(errs...)
}
