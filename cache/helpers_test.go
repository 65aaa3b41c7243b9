package cache_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/entity"
)

var (
	global = entity.CatalogKey{Namespace: "olm", Name: "community"}
	local  = entity.CatalogKey{Namespace: "demo", Name: "mine"}

	errDown = errors.New("connection refused")
)

// catalogOf returns a new catalog with one release, 1.0.PATCH, of the package app.
func catalogOf(patch int) *entity.Catalog {
	const pkg = "app"
	name := fmt.Sprintf("%s.v1.0.%d", pkg, patch)
	version := fmt.Appendf(nil, `{"packageName":%q,"version":"1.0.%d"}`, pkg, patch)
	return entity.NewCatalog(entity.CatalogSpec{
		Packages: []entity.PackageSpec{{Name: pkg, DefaultChannel: "stable"}},
		Channels: []entity.ChannelSpec{{Package: pkg, Name: "stable", Entries: []entity.EntrySpec{{Name: name}}}},
		Bundles: []entity.BundleSpec{{
			Package: pkg, Name: name, Image: "example.com/" + name,
			Properties: []entity.Property{{Type: entity.PropertyPackage, Value: version}},
		}},
	})
}

// patchOf undoes catalogOf. It is -1 for no catalog.
func patchOf(c *entity.Catalog) int {
	if c == nil {
		return -1
	}
	return int(c.Packages()[0].Bundles[0].Version.Patch)
}

func serves(patch int) cache.SourceFunc {
	return func(context.Context) (*entity.Catalog, error) { return catalogOf(patch), nil }
}

func fails(err error) cache.SourceFunc {
	return func(context.Context) (*entity.Catalog, error) { return nil, err }
}

func hangs(ctx context.Context) (*entity.Catalog, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

// after does what then does, but late, and even if it is cancelled meanwhile.
func after(delay time.Duration, then cache.SourceFunc) cache.SourceFunc {
	return func(ctx context.Context) (*entity.Catalog, error) {
		time.Sleep(delay)
		return then(ctx)
	}
}

// A fake is a source whose behaviour a test changes.
type fake struct {
	loads, closes atomic.Int64

	mu        sync.Mutex
	behaviour cache.SourceFunc
	changed   func()
}

func newFake(behaviour cache.SourceFunc) *fake { return &fake{behaviour: behaviour} }

func (f *fake) now(behaviour cache.SourceFunc) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.behaviour = behaviour
}

func (f *fake) signal() {
	f.mu.Lock()
	changed := f.changed
	f.mu.Unlock()
	if changed != nil {
		changed()
	}
}

func (f *fake) Load(ctx context.Context) (*entity.Catalog, error) {
	f.loads.Add(1)
	f.mu.Lock()
	behaviour := f.behaviour
	f.mu.Unlock()
	return behaviour(ctx)
}

func (f *fake) Watch(ctx context.Context, changed func()) {
	f.mu.Lock()
	f.changed = changed
	f.mu.Unlock()
	<-ctx.Done()
}

func (f *fake) Close() error {
	f.closes.Add(1)
	return nil
}

// inBubble runs a test on a fake clock, and fails it if a goroutine outlives the cache.
func inBubble(t *testing.T, options cache.Options, test func(*testing.T, *cache.Cache)) {
	synctest.Test(t, func(t *testing.T) {
		c := cache.New(options)
		defer func() { assert.NoError(t, c.Close()) }()
		test(t, c)
	})
}

func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// snapshotOf takes a snapshot, and returns one source of it.
func snapshotOf(t *testing.T, c *cache.Cache, key entity.CatalogKey) cache.Status {
	t.Helper()
	snapshot, err := c.Snapshot(t.Context(), key.Namespace)
	require.NoError(t, err)
	status, ok := snapshot.Lookup(key)
	require.True(t, ok)
	return status
}

// statusOf returns a source's status without asking for a load.
func statusOf(t *testing.T, c *cache.Cache, key entity.CatalogKey) cache.Status {
	t.Helper()
	status, ok := c.Status(key)
	require.True(t, ok)
	return status
}

// received returns what a subscription has to deliver now.
func received(keys <-chan entity.CatalogKey) (all []entity.CatalogKey) {
	for {
		synctest.Wait()
		select {
		case key := <-keys:
			all = append(all, key)
		default:
			return all
		}
	}
}
