// Package registrytest serves catalogs on loopback ports with the code that
// "opm serve" runs: operator-registry's own cache and server.
package registrytest

import (
	"context"
	"io/fs"
	"net"
	"sync"
	"testing"

	"github.com/operator-framework/operator-registry/pkg/api"
	"github.com/operator-framework/operator-registry/pkg/cache"
	"github.com/operator-framework/operator-registry/pkg/server"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
)

// A Server is a catalog server that keeps its address across restarts, as a
// CatalogSource's Service does. Use it from the test's own goroutine.
type Server struct {
	// Address is HOST:PORT.
	Address string

	tb      testing.TB
	options []grpc.ServerOption
	content cache.Cache
	running *grpc.Server // nil while stopped
	serving sync.WaitGroup
}

// Serve starts a server of the file-based catalog in files, such as
// os.DirFS(folder). It stops when the test ends. The options can add
// interceptors that delay or break calls.
func Serve(tb testing.TB, files fs.FS, options ...grpc.ServerOption) *Server {
	tb.Helper()
	s := &Server{Address: "127.0.0.1:0", tb: tb, options: options}
	s.Restart(files)
	return s
}

// Restart replaces the server with one that has new content, on the same port.
func (s *Server) Restart(files fs.FS) {
	s.tb.Helper()
	content, err := cache.New(s.tb.TempDir())
	require.NoError(s.tb, err)
	s.tb.Cleanup(func() {
		s.Stop()
		require.NoError(s.tb, content.Close())
	})
	require.NoError(s.tb, cache.LoadOrRebuild(context.Background(), content, files))
	s.Stop()
	s.content = content
	s.Start()
}

// Start serves the last content again, on the same port, if the server is stopped.
func (s *Server) Start() {
	s.tb.Helper()
	if s.running != nil {
		return
	}
	listener, err := net.Listen("tcp", s.Address)
	require.NoError(s.tb, err)
	if address := listener.Addr().String(); address != s.Address {
		s.Address = address // only the first time, so others may read it freely
	}

	running := grpc.NewServer(append([]grpc.ServerOption{grpc.WaitForHandlers(true)}, s.options...)...)
	api.RegisterRegistryServer(running, server.NewRegistryServer(s.content))
	grpc_health_v1.RegisterHealthServer(running, health.NewServer())
	s.serving.Go(func() { _ = running.Serve(listener) }) // fails only if Stop came first
	s.running = running
}

// Stop closes the port and cuts every connection, as a killed pod does.
func (s *Server) Stop() {
	if s.running != nil {
		s.running.Stop()
		s.serving.Wait()
		s.running = nil
	}
}
