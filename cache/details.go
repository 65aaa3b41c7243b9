package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/opsolve/opsolve/entity"
)

// A DetailSource is a source whose Load leaves the details of bundles unknown,
// because they cost a request for each bundle. The details are related images,
// install modes and the minimum Kubernetes version.
type DetailSource interface {
	Source
	// LoadDetails returns a catalog that differs from the given one only in
	// that the details of the given bundles are known, as far as the source can
	// tell. The given catalog came from Load or LoadDetails, and the bundles are
	// its own. If a bundle has changed since then, LoadDetails must fail.
	LoadDetails(ctx context.Context, catalog *entity.Catalog, bundles []*entity.Bundle) (*entity.Catalog, error)
}

// A DetailsError says that the details of a catalog's bundles could not be
// loaded. The rest of the catalog is still good.
type DetailsError struct {
	Key entity.CatalogKey
	Err error
}

func (e *DetailsError) Error() string {
	return fmt.Sprintf("the details of bundles in catalog %s cannot be read: %v", e.Key, e.Err)
}

// Unwrap returns the cause.
func (e *DetailsError) Unwrap() error { return e.Err }

// RunWithDetails runs a job until it has the details of the bundles that it needs.
//
// The job works on the snapshot that it is given, and returns the bundles whose
// details matter to its result, such as those that a resolution chose. If a
// [DetailSource] can add details to any of them, the job runs again on a new
// snapshot that has them. For example, a resolution for Kubernetes 1.28 first
// chooses v3, whose limit is unknown. The second run sees that v3 needs 1.30,
// and chooses v2. The third run sees that v2 fits, and is the last.
//
// RunWithDetails returns the snapshot of the last run, even with an error. The
// error joins a *[DetailsError] for each source that failed. The last run's
// result is then still valid, but some details in it are unknown.
// The cache keeps no details, so its own snapshots are not affected.
func (c *Cache) RunWithDetails(ctx context.Context, snapshot *Snapshot, job func(*Snapshot) []*entity.Bundle) (*Snapshot, error) {
	requested := map[bundleID]bool{} // a source may not know the details either, so ask only once
	failed := map[entity.CatalogKey]bool{}
	var errs []error
	for {
		needed := slices.DeleteFunc(slices.Clone(job(snapshot)), func(b *entity.Bundle) bool { return b == nil || !lacksDetails(b) })
		slices.SortFunc(needed, func(a, b *entity.Bundle) int {
			return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Name, b.Name))
		})

		next := snapshot
		for _, status := range snapshot.Sources() {
			bundles := newRequests(status, needed, requested)
			if len(bundles) == 0 || failed[status.Key] {
				continue
			}
			switch catalog, err := c.loadDetails(ctx, status, bundles); {
			case err != nil:
				failed[status.Key] = true
				errs = append(errs, &DetailsError{Key: status.Key, Err: err})
			case catalog != status.Catalog:
				status.Catalog = catalog
				next = next.withStatus(status)
			}
		}
		if next == snapshot {
			return snapshot, errors.Join(errs...)
		}
		snapshot = next
	}
}

// A bundleID identifies a bundle across snapshots.
type bundleID struct {
	catalog   entity.CatalogKey
	pkg, name string
}

func lacksDetails(b *entity.Bundle) bool {
	if b.RelatedImagesUnknown {
		return true
	}
	platform, _ := b.Platform() // a limit that does not parse is still known
	return platform.MetadataUnknown
}

// newRequests returns the needed bundles that belong to one source and are not
// in requested yet. It adds them to requested.
func newRequests(status Status, needed []*entity.Bundle, requested map[bundleID]bool) (bundles []*entity.Bundle) {
	if status.Catalog == nil {
		return nil
	}
	for _, b := range needed {
		id := bundleID{status.Key, b.Package, b.Name}
		if p := status.Catalog.Package(b.Package); p != nil && p.Bundle(b.Name) == b && !requested[id] {
			requested[id] = true
			bundles = append(bundles, b)
		}
	}
	return bundles
}

// loadDetails returns the catalog of status with the details of bundles, or
// unchanged if its source offers no details.
func (c *Cache) loadDetails(ctx context.Context, status Status, bundles []*entity.Bundle) (*entity.Catalog, error) {
	c.mu.Lock()
	state, closed := c.states[status.Key], c.closed()
	c.mu.Unlock()
	if closed {
		return nil, errClosed
	}
	if state == nil {
		return nil, ErrNoSource
	}
	source, ok := state.source.(DetailSource)
	if !ok {
		return status.Catalog, nil
	}

	// Unlike a load, this call serves one caller, and ends when that caller gives up.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(state.ctx, cancel)()

	type outcome struct {
		catalog *entity.Catalog
		err     error
	}
	outcomes := make(chan outcome, 2) // runLoad may report twice
	details := SourceFunc(func(ctx context.Context) (*entity.Catalog, error) {
		return source.LoadDetails(ctx, status.Catalog, bundles)
	})
	go runLoad(ctx, details, nil, state.timing.LoadTimeout, func(catalog *entity.Catalog, err error) { outcomes <- outcome{catalog, err} })
	first := <-outcomes
	return first.catalog, first.err
}
