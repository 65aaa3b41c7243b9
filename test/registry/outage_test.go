package registry

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/registry"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/test/internal/cases"
	"github.com/opsolve/opsolve/test/internal/generate"
	"github.com/opsolve/opsolve/test/internal/registrytest"
)

var key = generate.Catalog

// catalogOf returns a catalog with that many packages.
func catalogOf(packages int) fs.FS {
	return cases.Files(generate.Typical(generate.Shape{Packages: packages, Versions: 3}).Catalogs[key])
}

// cached returns a cache of one source.
func cached(tb testing.TB, options cache.Options, source cache.Source) *cache.Cache {
	c := cache.New(options)
	tb.Cleanup(func() { assert.NoError(tb, c.Close()) })
	c.Set(key, source)
	return c
}

func snapshotOf(tb testing.TB, c *cache.Cache) cache.Status {
	snapshot, err := c.Snapshot(tb.Context())
	require.NoError(tb, err)
	return snapshot.Sources()[0]
}

// await returns the first status that a subscriber sees and that passes ok. It asks for no load.
func await(tb testing.TB, c *cache.Cache, ok func(cache.Status) bool) cache.Status {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), time.Minute)
	defer cancel()
	for changes := c.Subscribe(ctx); ; {
		status, _ := c.Status(key)
		if ok(status) {
			return status
		}
		_, open := <-changes
		require.True(tb, open, "stuck at %+v", status)
	}
}

func failing(status cache.Status) bool { return status.Err != nil }
func healthy(status cache.Status) bool { return status.Err == nil }

func TestStopAndRestart(t *testing.T) {
	for name, options := range map[string]cache.Options{
		"by default":       {},
		"by signals alone": {RefreshInterval: -1, MaxRetryInterval: -1},
	} {
		t.Run(name, func(t *testing.T) {
			server := registrytest.Serve(t, catalogOf(3))
			c := cached(t, options, registry.New(server.Address, registry.Options{}))
			first := snapshotOf(t, c)
			require.NoError(t, first.Err)

			server.Stop()
			stale := await(t, c, failing)
			require.ErrorContains(t, stale.Err, "catalog olm/main cannot be read: grpc://"+server.Address)
			assert.Same(t, first.Catalog, stale.Catalog)

			server.Start()
			assert.Equal(t, first.Generation, await(t, c, healthy).Generation)

			server.Restart(catalogOf(5))
			updated := await(t, c, func(s cache.Status) bool { return s.Generation > first.Generation })
			assert.Len(t, updated.Catalog.Packages(), 5)
		})
	}
}

func TestNextSnapshotSeesAServerThatWasDead(t *testing.T) {
	server := registrytest.Serve(t, catalogOf(3))
	server.Stop()
	c := cached(t, cache.Options{MaxRetryInterval: -1}, registry.New(server.Address, registry.Options{}))
	dead := snapshotOf(t, c)
	require.ErrorIs(t, dead.Err, syscall.ECONNREFUSED)
	require.EqualError(t, snapshotOf(t, c).Err, dead.Err.Error())

	server.Start()
	require.NoError(t, snapshotOf(t, c).Err)
}

// A stall holds back the server's streams after their fifth message.
type stall struct {
	on      atomic.Bool
	reached chan struct{}
}

func newStall() (*stall, grpc.ServerOption) {
	s := &stall{reached: make(chan struct{}, 1)}
	s.on.Store(true)
	return s, grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		return handle(server, &stalledStream{ServerStream: stream, stall: s})
	})
}

type stalledStream struct {
	grpc.ServerStream
	stall *stall
	sent  int
}

func (s *stalledStream) SendMsg(message any) error {
	if s.sent++; s.sent > 5 && s.stall.on.Load() {
		s.stall.reached <- struct{}{}
		<-s.Context().Done()
		return s.Context().Err()
	}
	return s.ServerStream.SendMsg(message)
}

func TestStreamCutOffIsAFailureWithOneText(t *testing.T) {
	stall, option := newStall()
	server := registrytest.Serve(t, catalogOf(10), option)
	source := registry.New(server.Address, registry.Options{})
	for range 20 {
		server.Start()
		failure := make(chan error)
		go func() {
			catalog, err := source.Load(t.Context())
			assert.Nil(t, catalog)
			failure <- err
		}()
		<-stall.reached
		server.Stop()
		require.EqualError(t, <-failure, "grpc://"+server.Address+": the connection was lost")
	}
}

func TestHungServerEndsAtTheDeadline(t *testing.T) {
	stall, option := newStall()
	server := registrytest.Serve(t, catalogOf(10), option)
	source := registry.New(server.Address, registry.Options{Timeout: time.Second})
	_, err := source.Load(t.Context())
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorContains(t, err, "the server sent nothing for 1s")

	stall.on.Store(false)
	catalog, err := source.Load(t.Context())
	require.NoError(t, err)
	assert.Len(t, catalog.Packages(), 10)
}

func TestBundleOver4MiB(t *testing.T) {
	notes := strings.Repeat("x", 9<<20)
	server := registrytest.Serve(t, cases.Files(fmt.Appendf(nil, `
		{"schema": "olm.package", "name": "app", "defaultChannel": "stable"}
		{"schema": "olm.channel", "package": "app", "name": "stable", "entries": [{"name": "app.v1"}]}
		{"schema": "olm.bundle", "package": "app", "name": "app.v1", "image": "example.com/app:1", "properties": [
			{"type": "olm.package", "value": {"packageName": "app", "version": "1.0.0"}}, {"type": "notes", "value": %q}]}`, notes)))

	catalog, err := registry.New(server.Address, registry.Options{}).Load(t.Context())
	require.NoError(t, err)
	assert.Contains(t, catalog.Package("app").Bundle("app.v1").Properties, entity.Property{Type: "notes", Value: []byte(`"` + notes + `"`)})

	_, err = registry.New(server.Address, registry.Options{MaxMessageBytes: 4 << 20}).Load(t.Context())
	assert.ErrorContains(t, err, "larger than max")
}
