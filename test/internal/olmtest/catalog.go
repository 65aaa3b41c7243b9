package olmtest

import (
	"io/fs"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/test/internal/registrytest"
)

// A Catalog is a CatalogSource, and the server at its address on loopback.
// Each method returns once OLM has noticed the change.
type Catalog struct {
	// Name is the name of the CatalogSource.
	Name string

	namespace *Namespace
	server    *registrytest.Server
}

// Serve creates a catalog of the bundles in the namespace.
func (n *Namespace) Serve(name string, bundles ...Bundle) *Catalog {
	n.tb.Helper()
	return n.ServeFiles(name, n.Files(bundles...))
}

// ServeFiles creates a catalog in the namespace from a file-based catalog, such as os.DirFS(folder).
func (n *Namespace) ServeFiles(name string, files fs.FS) *Catalog {
	n.tb.Helper()
	c := &Catalog{Name: name, namespace: n, server: registrytest.Serve(n.tb, files)}
	n.catalogs = append(n.catalogs, c)
	source := &v1alpha1.CatalogSource{
		ObjectMeta: n.Meta(name),
		Spec:       v1alpha1.CatalogSourceSpec{SourceType: v1alpha1.SourceTypeGrpc, Address: c.server.Address},
	}
	n.Create(source)
	c.awaitConnection(true)
	return c
}

// Catalogs returns the catalogs that the namespace has served.
func (n *Namespace) Catalogs() []*Catalog { return n.catalogs }

// Flag returns the flag that gives the catalog's content to the opsolve command.
func (c *Catalog) Flag() string {
	return "--catalog=" + c.namespace.Name + "/" + c.Name + "=grpc://" + c.server.Address
}

// Switch replaces the content, as a new catalog image does.
func (c *Catalog) Switch(bundles ...Bundle) {
	c.namespace.tb.Helper()
	c.SwitchFiles(c.namespace.Files(bundles...))
}

// SwitchFiles replaces the content with a file-based catalog.
func (c *Catalog) SwitchFiles(files fs.FS) {
	c.namespace.tb.Helper()
	c.Stop()
	c.server.Restart(files)
	c.awaitConnection(true)
}

// Stop closes the catalog's port. OLM goes on using the content, if it has read it.
func (c *Catalog) Stop() {
	c.namespace.tb.Helper()
	c.server.Stop()
	c.awaitConnection(false)
}

// Start serves the last content again.
func (c *Catalog) Start() {
	c.namespace.tb.Helper()
	c.server.Start()
	c.awaitConnection(true)
}

func (c *Catalog) awaitConnection(ready bool) {
	n := c.namespace
	n.tb.Helper()
	if n.olm.options.NoCatalogOperator {
		return
	}
	n.Await(func(t *assert.CollectT) {
		state := Get[v1alpha1.CatalogSource](t, n, c.Name).Status.GRPCConnectionState
		require.NotNil(t, state, "OLM has not dialled catalog %s", c.Name)
		assert.Equal(t, ready, state.LastObservedState == "READY", "catalog %s is %s", c.Name, state.LastObservedState)
	})
}
