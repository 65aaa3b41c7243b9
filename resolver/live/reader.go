package live

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/opsolve/opsolve/resolver/manifest"
)

const parallelRequests = 8

// A task is a query, and what to do if the server refuses it.
type task struct {
	query
	// required makes a refusal an error. Otherwise it is recorded as unread.
	required bool
	// substitutes are narrower queries to make instead, if the query is forbidden.
	substitutes []query
}

func required(q query) task { return task{query: q, required: true} }
func optional(q query) task { return task{query: q} }

// A reader gathers the objects of one [Cluster.Read].
type reader struct {
	cluster  *Cluster
	pageSize int
	builder  manifest.Builder

	mu     sync.Mutex
	listed map[manifest.Scope]bool
	unread map[manifest.Unread]bool
}

func newReader(c *Cluster, pageSize int) *reader {
	return &reader{
		cluster:  c,
		pageSize: pageSize,
		listed:   map[manifest.Scope]bool{},
		unread:   map[manifest.Unread]bool{},
	}
}

// read runs tasks, several at once, and returns all objects read so far.
// If several tasks fail, the error is that of the first in the list.
func (r *reader) read(ctx context.Context, tasks []task) (*manifest.Objects, error) {
	errs := make([]error, len(tasks))
	var failed atomic.Bool
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for i, t := range tasks {
		if failed.Load() {
			break
		}
		group.Go(func() error {
			if errs[i] = r.run(ctx, t); errs[i] != nil {
				failed.Store(true)
			}
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}

	objects, err := r.builder.Objects()
	if err != nil {
		return nil, err
	}
	objects.Listed = maps.Clone(r.listed)
	objects.Unread = slices.SortedFunc(maps.Keys(r.unread), func(a, b manifest.Unread) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Reason, b.Reason))
	})
	return objects, nil
}

func (r *reader) run(ctx context.Context, t task) error {
	err := r.cluster.fetch(ctx, t.query, r.pageSize, func(body []byte) error {
		return r.builder.Add(ctx, "the cluster's "+t.resource.String(), bytes.NewReader(body))
	})
	_, forbidden := errors.AsType[*ForbiddenError](err)
	switch notFound := errors.Is(err, errNotFound); {
	case notFound && t.name == "" && t.required:
		return fmt.Errorf("API server %s does not serve %s: %w", r.cluster.server(), t.resource, ErrNoOLM)
	case err == nil || notFound: // a kind that is not served, such as OpenShift's elsewhere, has no objects
		r.noteListed(t.query)
		return nil
	case forbidden && len(t.substitutes) > 0:
		for _, q := range t.substitutes {
			if err := r.run(ctx, task{query: q, required: t.required}); err != nil {
				return err
			}
		}
		return nil
	case !t.required && (forbidden || failedAlone(err)):
		r.noteUnread(t.query, err)
		return nil
	default:
		return err
	}
}

// failedAlone reports whether the server answered one request with a failure,
// so that other requests may still succeed.
func failedAlone(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && !apierrors.IsUnauthorized(err)
}

// noteListed records a query that returned all objects of its scope. Copies of CSVs do not count.
func (r *reader) noteListed(q query) {
	if q.name == "" && q.fields == "" {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.listed[manifest.Scope{Kind: q.resource.kind, Namespace: q.namespace}] = true
	}
}

func (r *reader) noteUnread(q query, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unread[manifest.Unread{Kind: q.resource.kind, Namespace: q.namespace, Reason: err.Error()}] = true
}
