package main

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/location"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/printable"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/manifest"
)

// A cluster is the namespaces to resolve, and the catalogs that they can see.
type cluster struct {
	resolver *resolver.Resolver
	requests []resolver.Request
	catalogs *location.Catalogs
	// status is exitError if a catalog that no namespace sees is unreadable, since no result will say so.
	status exitStatus
}

// readCluster reads the objects and the catalogs for each namespace that has a Subscription.
func (j *job) readCluster(ctx context.Context, policy resolver.Policy) (*cluster, error) {
	j.needs.copiedCSVs = policy.ReuseCopied
	objects, err := j.readObjects(ctx)
	if err != nil {
		return nil, err
	}
	requests := slices.DeleteFunc(objects.Requests(), func(r resolver.Request) bool { return j.namespace != "" && r.Namespace != j.namespace })
	c, err := j.loadCluster(ctx, objects, requests, policy)
	if err == nil && len(requests) > 0 && j.live == nil && len(j.locations)+len(objects.CatalogSources) == 0 {
		j.complain("warning: " + errNoCatalog.Error())
	}
	return c, err
}

// loadCluster loads the catalogs that requests can see, and sets each request's policy and snapshot.
func (j *job) loadCluster(ctx context.Context, objects *manifest.Objects, requests []resolver.Request, policy resolver.Policy) (*cluster, error) {
	namespaces := make([]string, len(requests))
	for i, request := range requests {
		namespaces[i] = request.Namespace
	}
	in := j.catalogInput(objects, namespaces)
	catalogs, err := j.loadCatalogs(ctx, in)
	if err != nil {
		return nil, err
	}
	j.reportUnreadable(catalogs.Snapshot)

	c := &cluster{resolver: resolver.New(nil, resolver.Options{GlobalNamespaces: j.globalNamespaces()}), requests: requests, catalogs: catalogs}
	for i := range requests {
		requests[i].Policy, requests[i].Snapshot = policy, catalogs.Snapshot
	}
	if slices.ContainsFunc(catalogs.Snapshot.Sources(), func(s cache.Status) bool { return s.Err != nil && !slices.Contains(in.Namespaces, s.Key.Namespace) }) {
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

// eachNamespaceWithDetails repeats eachNamespace until the catalogs have supplied
// the details of every bundle that detailed finds in the answers.
func eachNamespaceWithDetails[T any](ctx context.Context, j *job, c *cluster,
	answer func(context.Context, resolver.Request) (*T, error), detailed func(*T) []resolver.Change,
) (answers []*T, err error) {
	err = j.runWithDetails(ctx, c.catalogs, func(snapshot *cache.Snapshot) (bundles []*entity.Bundle, err error) {
		for i := range c.requests {
			c.requests[i].Snapshot = snapshot
		}
		if answers, err = eachNamespace(ctx, c, answer); err != nil {
			return nil, err
		}
		for _, a := range answers {
			for _, change := range detailed(a) {
				bundles = append(bundles, change.Entry.Bundle)
			}
		}
		return bundles, nil
	})
	return answers, err
}

// addDetails gives the requests a snapshot with the details that the policy
// needs of the bundles that they will choose.
func (j *job) addDetails(ctx context.Context, c *cluster, policy resolver.Policy) error {
	if !needsDetails(policy) {
		return nil
	}
	_, err := eachNamespaceWithDetails(ctx, j, c, c.resolver.Resolve, func(result *resolver.Result) []resolver.Change { return result.Changes })
	return err
}

// A namespaceCommand prints an answer of type T for each namespace, under a policy.
type namespaceCommand[T any] struct {
	answer func(context.Context, *resolver.Resolver, resolver.Request) (*T, error)
	// result returns the part of an answer that has its outcome.
	result func(*T) *resolver.Result
	// detailed returns the changes whose bundles' details the answer depends on.
	detailed func(*T, resolver.Policy) []resolver.Change
	text     func(answer *T, color bool) string
	dot      func(*T) string
}

// attach makes cmd run n.
func (n namespaceCommand[T]) attach(j *job, cmd *cobra.Command) *cobra.Command {
	flags := addPolicyFlags(cmd.Flags())
	return j.command(cmd, []string{outputText, outputJSON, outputDOT}, func(ctx context.Context, _ []string) error {
		policy, err := flags.policy()
		if err != nil {
			return err
		}
		c, err := j.readCluster(ctx, policy)
		if err != nil {
			return err
		}
		answers, err := eachNamespaceWithDetails(ctx, j, c,
			func(ctx context.Context, request resolver.Request) (*T, error) {
				return n.answer(ctx, c.resolver, request)
			},
			func(answer *T) []resolver.Change { return n.detailed(answer, policy) })
		if err != nil {
			return err
		}
		if err := n.print(j, answers, c.catalogs.Snapshot); err != nil {
			return err
		}
		status := c.status
		for _, answer := range answers {
			status = max(status, statusOf(n.result(answer).Outcome))
		}
		return status
	})
}

func (n namespaceCommand[T]) print(j *job, answers []*T, snapshot *cache.Snapshot) error {
	switch {
	case j.output == outputJSON:
		return printJSON(j.console, "namespaces", answers)
	case len(answers) == 0 && j.output == outputDOT:
		return j.print("digraph {}\n")
	case len(answers) == 0 && j.namespace != "":
		return j.print("Nothing to resolve: namespace " + printable.Line(j.namespace) + " has no Subscription.\n")
	case len(answers) == 0:
		return j.print("Nothing to resolve: the input has no Subscription.\n")
	}
	texts := make([]string, len(answers))
	shortener := catalogErrorShortener(snapshot)
	for i, answer := range answers {
		if j.output == outputDOT {
			texts[i] = n.dot(answer)
			continue
		}
		result := n.result(answer)
		result.Error = shortener.Replace(result.Error)
		texts[i] = n.text(answer, j.color)
	}
	return j.print(strings.Join(texts, "\n"))
}
