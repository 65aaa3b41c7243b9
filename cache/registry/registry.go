// Package registry reads a catalog from a server of the catalog gRPC protocol,
// such as "opm serve" or the pod of a CatalogSource.
//
// The result resolves as the same catalog's files do. The protocol carries no
// related images, and for a bundle with an image no install modes or minimum
// Kubernetes version; those are marked as unknown.
//
// A load is whole or it fails. Each has one connection of its own, so it never
// waits out an earlier failure's backoff, and never mixes two servers' answers.
// One fault gives one error text, which names the address and no local port.
package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/operator-framework/operator-registry/pkg/api"
	"golang.org/x/sync/errgroup"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/entity"
)

const (
	parallelCalls  = 8 // of GetPackage, in one load
	reconnectPause = 500 * time.Millisecond
)

// Options configure a source. The zero value suits a catalog in a cluster.
type Options struct {
	// Timeout is how long a connected server may send nothing before it counts
	// as hung. Zero means 20 seconds. Connecting gets at most 5 seconds.
	Timeout time.Duration
	// MaxMessageBytes limits one bundle with its inline objects. Zero means 64 MiB.
	MaxMessageBytes int
	// MaxCatalogBytes limits all bundles together. Zero means 512 MiB.
	MaxCatalogBytes int

	// Dial makes connections, for instance through a proxy or with TLS.
	// Nil means plain TCP, as catalog pods expect.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// New returns a source for the server at address, given as HOST:PORT. It does
// not connect until it is used, and holds nothing that needs closing.
//
// The source is a [cache.Watcher]. An updated catalog is a new server at the
// old address, so it signals a change when its connection drops or returns.
func New(address string, options Options) cache.Source {
	options.Timeout = cmp.Or(options.Timeout, 20*time.Second)
	options.MaxMessageBytes = cmp.Or(options.MaxMessageBytes, 64<<20)
	options.MaxCatalogBytes = cmp.Or(options.MaxCatalogBytes, 512<<20)
	if options.Dial == nil {
		// Probes notice a pod that vanished without closing its connections.
		// They are TCP's, since catalog servers hang up on frequent gRPC pings.
		probes := net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 3}
		options.Dial = (&net.Dialer{KeepAliveConfig: probes}).DialContext
	}
	return &source{address, options}
}

type source struct {
	address string
	options Options
}

func (s *source) Load(ctx context.Context) (*entity.Catalog, error) {
	spec, err := s.fetch(ctx)
	if err != nil {
		return nil, fmt.Errorf("grpc://%s: %w", s.address, cmp.Or(ctx.Err(), err))
	}
	return entity.NewCatalog(spec), nil
}

func (s *source) fetch(ctx context.Context) (entity.CatalogSpec, error) {
	conn, err := s.connect(ctx)
	if err != nil {
		return entity.CatalogSpec{}, err
	}
	defer conn.close()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(s.options.Timeout, func() {
		cancel(fmt.Errorf("the server sent nothing for %v: %w", s.options.Timeout, context.DeadlineExceeded))
	})
	defer silence.Stop()
	heard := func() { silence.Reset(s.options.Timeout) }

	content := newContent()
	var calls errgroup.Group
	calls.SetLimit(parallelCalls)
	err = conn.listBundles(ctx, func(b *api.Bundle) error {
		heard()
		if p, first := content.add(b); first {
			calls.Go(func() error {
				p.details, p.err = conn.getPackage(ctx, p.name)
				heard()
				return nil
			})
		}
		if content.size > s.options.MaxCatalogBytes {
			return fmt.Errorf("the catalog is larger than the limit of %d bytes", s.options.MaxCatalogBytes)
		}
		return nil
	})
	if err != nil {
		cancel(err)
	}
	_ = calls.Wait() // each error is with its package, so that no race picks the one to report
	if err := cmp.Or(context.Cause(ctx), content.err()); err != nil {
		return entity.CatalogSpec{}, err
	}
	return content.spec(), nil
}

func (c *connection) listBundles(ctx context.Context, each func(*api.Bundle) error) error {
	stream, err := api.NewRegistryClient(c.client).ListBundles(ctx, &api.ListBundlesRequest{})
	if err != nil {
		return c.callError("ListBundles", err)
	}
	for {
		b, err := stream.Recv()
		if errors.Is(err, io.EOF) { // only ever the server's own "OK"
			return nil
		}
		if err != nil {
			return c.callError("ListBundles", err)
		}
		if err := each(b); err != nil {
			return err
		}
	}
}

func (c *connection) getPackage(ctx context.Context, name string) (*api.Package, error) {
	p, err := api.NewRegistryClient(c.client).GetPackage(ctx, &api.GetPackageRequest{Name: name})
	if err != nil {
		return nil, c.callError(fmt.Sprintf("GetPackage %.100q", name), err)
	}
	return p, nil
}

// Watch keeps an idle connection to the server, and reports when it drops or returns.
func (s *source) Watch(ctx context.Context, changed func()) {
	for first := true; ; first = false {
		if conn, err := s.connect(ctx); err == nil {
			if !first {
				changed()
			}
			dropped := conn.waitForDrop(ctx)
			conn.close()
			if dropped {
				changed()
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectPause):
		}
	}
}
