package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/manifest"
)

var (
	errNoObjects = errors.New("no cluster objects were given: add -f PATH, or -f - for standard input")
	errNoCatalog = errors.New("no catalog was given: add --catalog NAMESPACE/NAME=LOCATION")
)

// readObjects reads the files of -f, and prints what was passed over.
func (j *job) readObjects(ctx context.Context) (*manifest.Objects, error) {
	if slices.Contains(j.files, "") {
		return nil, errors.New("-f has an empty path")
	}
	objects, err := manifest.Read(ctx, manifest.Options{Namespace: j.namespace, Stdin: j.stdin}, j.files...)
	if err != nil {
		if ctx.Err() != nil {
			err = fmt.Errorf("stopped while reading cluster objects: %w", err)
		}
		return nil, err
	}
	for _, warning := range objects.Warnings {
		j.complain("warning: " + warning)
	}
	return objects, nil
}

// readCatalogs loads all the catalogs that the flags name, for a command that
// resolves no namespace. The status is exitError if one cannot be read.
func (j *job) readCatalogs(ctx context.Context) (*cache.Snapshot, exitStatus, error) {
	objects, err := j.readObjects(ctx)
	if err != nil {
		return nil, exitError, err
	}
	snapshot, err := j.loadCatalogs(ctx, objects, func(namespace string) bool {
		return j.namespace == "" || namespace == j.namespace || slices.Contains(*j.globalNamespaces, namespace)
	})
	switch {
	case err != nil:
		return nil, exitError, err
	case len(snapshot.Sources()) == 0:
		return nil, exitError, errNoCatalog
	case slices.ContainsFunc(snapshot.Sources(), func(s cache.Status) bool { return s.Err != nil }):
		return snapshot, exitError, nil
	default:
		return snapshot, exitOK, nil
	}
}

// A cluster is the namespaces to resolve, all on one snapshot of the catalogs.
type cluster struct {
	resolver *resolver.Resolver
	requests []resolver.Request
	// status is exitError if a catalog's files are bad and no result will say so.
	status exitStatus
}

// readCluster reads the objects and the catalogs that the flags name.
func (j *job) readCluster(ctx context.Context, policy resolver.Policy) (*cluster, error) {
	if len(j.files) == 0 {
		return nil, errNoObjects
	}
	objects, err := j.readObjects(ctx)
	if err != nil {
		return nil, err
	}
	requests := slices.DeleteFunc(objects.Requests(), func(r resolver.Request) bool { return j.namespace != "" && r.Namespace != j.namespace })
	if len(requests) > 0 && len(j.catalogs)+len(objects.CatalogSources) == 0 {
		j.complain("warning: " + errNoCatalog.Error())
	}
	return j.loadCluster(ctx, objects, requests, policy)
}

// loadCluster loads the catalogs that requests can see, and completes the requests.
func (j *job) loadCluster(ctx context.Context, objects *manifest.Objects, requests []resolver.Request, policy resolver.Policy) (*cluster, error) {
	visible := map[string]bool{}
	for _, request := range requests {
		visible[request.Namespace] = true
	}
	for _, namespace := range *j.globalNamespaces {
		visible[namespace] = len(requests) > 0
	}
	snapshot, err := j.loadCatalogs(ctx, objects, func(namespace string) bool { return visible[namespace] })
	if err != nil {
		return nil, err
	}

	// A non-nil list keeps "no global namespace" apart from the default.
	options := resolver.Options{GlobalNamespaces: append([]string{}, *j.globalNamespaces...)}
	c := &cluster{resolver: resolver.New(nil, options), requests: requests}
	for i := range requests {
		requests[i].Policy, requests[i].Snapshot = policy, snapshot
	}
	if slices.ContainsFunc(snapshot.Sources(), func(s cache.Status) bool { return s.Err != nil && !visible[s.Key.Namespace] }) {
		c.status = exitError
	}
	return c, nil
}

// eachNamespace answers every request, on all cores, and returns the answers in
// the order of the requests. An error counts only if it comes with no answer.
func eachNamespace[T any](ctx context.Context, c *cluster, answer func(context.Context, resolver.Request) (*T, error)) ([]*T, error) {
	answers := make([]*T, len(c.requests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, request := range c.requests {
		group.Go(func() (err error) {
			if answers[i], err = answer(ctx, request); answers[i] != nil {
				return nil
			}
			return err
		})
	}
	return answers, group.Wait()
}
