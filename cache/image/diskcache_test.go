package image_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache/image"
	"github.com/opsolve/opsolve/internal/oci/ocitest"
)

func filesIn(t *testing.T, folder string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, "*"))
	require.NoError(t, err)
	return paths
}

func TestSecondRunPullsNoLayer(t *testing.T) {
	f := newFixture(t)
	defective := `{"schema":"olm.bundle","package":"old","name":"old.v2","image":7}`
	f.Push(t, "catalog:v1", ocitest.Catalog(t, ocitest.Layer(t, "configs/a.json: "+blobsOf("old")+defective)))
	for _, skip := range []bool{true, false} { // an entry without objects must not serve a run that needs them
		first, pulled := f.load(t, "v1", image.Options{SkipObjects: skip})
		assert.True(t, pulled)
		second, pulled := f.load(t, "v1", image.Options{SkipObjects: skip})
		assert.False(t, pulled)
		assert.True(t, first.Equal(second))
		_, err := second.Package("old").Bundle("old.v1").Objects()
		assert.Equal(t, skip, err != nil)
	}
	base, err := os.UserCacheDir()
	require.NoError(t, err)
	assert.Len(t, filesIn(t, filepath.Join(base, "opsolve", "catalogs")), 2)

	_, pulled := f.load(t, "v1", image.Options{NoCache: true})
	assert.True(t, pulled)
	f.Push(t, "catalog:v1", catalogOf(t, "new"))
	moved, _ := f.load(t, "v1", image.Options{})
	assert.Equal(t, []string{"new"}, packageNames(moved))
}

func TestDamagedEntryIsPulledAgain(t *testing.T) {
	f := newFixture(t)
	entryOf := func(pkg string, options image.Options) (path string, content []byte) {
		f.Push(t, "catalog:"+pkg, catalogOf(t, pkg))
		f.load(t, pkg, options)
		path = filesIn(t, options.CacheDir)[0]
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		return path, content
	}
	options := image.Options{CacheDir: t.TempDir()}
	path, good := entryOf("app", options)
	_, other := entryOf("other", image.Options{CacheDir: t.TempDir()})
	want, _ := f.load(t, "app", options)

	damaged := [][]byte{nil, []byte("text"), other, good[:len(good)/2], good[:len(good)-1], append(slices.Clone(good), 'x')}
	for i := 16; i < len(good); i += 23 {
		changed := slices.Clone(good)
		changed[i] ^= 1
		damaged = append(damaged, changed)
	}
	for i, content := range damaged {
		require.NoError(t, os.WriteFile(path, content, 0o600))
		for _, wantPull := range []bool{true, false} {
			got, pulled := f.load(t, "app", options)
			assert.Equal(t, wantPull, pulled, "damage %d", i)
			assert.True(t, want.Equal(got), "damage %d", i)
		}
	}
}

func TestRunsAtOnceShareTheCache(t *testing.T) {
	f := newFixture(t)
	f.Push(t, "catalog:v1", catalogOf(t, "app"))
	var log bytes.Buffer
	options := image.Options{CacheDir: t.TempDir(), Logger: slog.New(slog.NewTextHandler(&log, nil))}
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			if catalog, err := image.New(f.location("v1"), options).Load(t.Context()); assert.NoError(t, err) {
				assert.Equal(t, []string{"app"}, packageNames(catalog))
			}
		})
	}
	runs.Wait()
	_, pulled := f.load(t, "v1", options)
	assert.False(t, pulled)
	assert.Len(t, filesIn(t, options.CacheDir), 1)
	assert.Empty(t, log.String())
}

func TestCacheKeepsWhatWasUsedLast(t *testing.T) {
	f := newFixture(t)
	options := image.Options{CacheDir: t.TempDir()}
	for _, tag := range []string{"a", "b", "c"} {
		f.Push(t, "catalog:"+tag, catalogOf(t, tag))
	}
	f.load(t, "a", options)
	entry, err := os.Stat(filesIn(t, options.CacheDir)[0])
	require.NoError(t, err)
	options.MaxCacheBytes = entry.Size() * 5 / 2
	f.load(t, "b", options)

	usersOwn, abandoned := filepath.Join(options.CacheDir, "my.catalog"), filepath.Join(options.CacheDir, strings.Repeat("0", 64)+".1.tmp")
	require.NoError(t, os.WriteFile(usersOwn, make([]byte, 1<<16), 0o600))
	require.NoError(t, os.WriteFile(abandoned, nil, 0o600))
	for _, path := range filesIn(t, options.CacheDir) {
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	for i, step := range []struct {
		tag    string
		pulled bool
	}{{"a", false}, {"c", true}, {"a", false}, {"c", false}, {"b", true}} {
		_, pulled := f.load(t, step.tag, options)
		assert.Equal(t, step.pulled, pulled, "step %d", i)
	}
	assert.FileExists(t, usersOwn)
	assert.NoFileExists(t, abandoned)
	assert.Len(t, filesIn(t, options.CacheDir), 3)
}

func TestUnusableCacheDoesNotFailALoad(t *testing.T) {
	f := newFixture(t)
	f.Push(t, "catalog:v1", catalogOf(t, "app"))
	notAFolder := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(notAFolder, nil, 0o600))
	var log bytes.Buffer
	catalog, _ := f.load(t, "v1", image.Options{CacheDir: notAFolder, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	assert.Equal(t, []string{"app"}, packageNames(catalog))
	assert.Contains(t, log.String(), "cannot be updated")
}
