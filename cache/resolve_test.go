package cache_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver"
)

// subscribed returns a namespace with a Subscription to the package app of a catalog.
func subscribed(namespace string, from entity.CatalogKey) resolver.Request {
	return resolver.Request{Namespace: namespace, Subscriptions: []*v1alpha1.Subscription{{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "app"},
		Spec:       &v1alpha1.SubscriptionSpec{Package: "app", CatalogSourceNamespace: from.Namespace, CatalogSource: from.Name},
	}}}
}

// OCPBUGS-29116: a catalog was briefly unreachable, and resolution went on
// reporting its error long after the catalog had come back, or had been deleted.
func TestResolutionStopsFailingWhenItsCauseHasGone(t *testing.T) {
	other := entity.CatalogKey{Namespace: "olm", Name: "certified"}
	comesBack := func(_ *cache.Cache, source *fake) { source.now(serves(1)) }
	tests := []struct {
		name        string
		unreachable entity.CatalogKey
		remedy      func(*cache.Cache, *fake)
	}{
		{"the Subscription's catalog comes back", global, comesBack},
		{"a global catalog that it does not name comes back", other, comesBack},
		{"a global catalog that it does not name is deleted", other, func(c *cache.Cache, _ *fake) { c.Remove(other) }},
	}
	for _, test := range tests {
		for _, outage := range []time.Duration{0, 24 * time.Hour} {
			t.Run(fmt.Sprint(test.name, " after ", outage), func(t *testing.T) {
				inBubble(t, cache.Options{MaxRetryInterval: time.Minute}, func(t *testing.T, c *cache.Cache) {
					r, request := resolver.New(c, resolver.Options{}), subscribed("demo", global)

					// 1. A catalog's pod is unreachable.
					source := newFake(fails(errDown))
					c.Set(global, serves(1))
					c.Set(test.unreachable, source)

					// 2. Resolution fails, and names the catalog and the cause.
					_, err := r.Resolve(t.Context(), request)
					var failure *cache.SourceError
					require.ErrorAs(t, err, &failure)
					assert.Equal(t, test.unreachable, failure.Key)
					require.ErrorIs(t, err, errDown)

					// 3. The cause goes away. Nobody restarts anything, or touches the Subscription.
					advance(outage)
					changes := c.Subscribe(t.Context())
					test.remedy(c, source)

					// 4. The very next resolution succeeds, and no trace of the error is left.
					result, err := r.Resolve(t.Context(), request)
					require.NoError(t, err)
					require.Len(t, result.Changes, 1)
					assert.Equal(t, "app.v1.0.1", result.Changes[0].Bundle)
					for _, status := range result.Snapshot.Sources() {
						require.NoError(t, status.Err)
						assert.Zero(t, status.FailingSince)
					}
					assert.Equal(t, []entity.CatalogKey{test.unreachable}, received(changes))
				})
			})
		}
	}
}

func TestConcurrentResolutionsShareOneLoad(t *testing.T) {
	inBubble(t, cache.Options{}, func(t *testing.T, c *cache.Cache) {
		sources := map[entity.CatalogKey]*fake{global: newFake(after(time.Second, serves(1)))}
		for i := range 10 {
			sources[entity.CatalogKey{Namespace: fmt.Sprint("team", i), Name: "own"}] = newFake(serves(2))
		}
		for key, source := range sources {
			c.Set(key, source)
		}

		r := resolver.New(c, resolver.Options{})
		var callers sync.WaitGroup
		for i := range 1000 {
			callers.Go(func() {
				_, err := r.Resolve(t.Context(), subscribed(fmt.Sprint("team", i%10), global))
				assert.NoError(t, err)
			})
		}
		callers.Wait()
		for key, source := range sources {
			assert.EqualValues(t, 1, source.loads.Load(), key)
		}
	})
}

func TestMemoryIsFlatOverReloads(t *testing.T) {
	inBubble(t, cache.Options{}, func(t *testing.T, c *cache.Cache) {
		c.Subscribe(t.Context()) // and never receive
		r, source := resolver.New(c, resolver.Options{}), newFake(nil)
		c.Set(global, source)
		patch := 0
		heapAfter := func(reloads int) float64 {
			for range reloads {
				patch++
				source.now(serves(patch))
				c.Invalidate(global)
				c.Set(local, newFake(serves(patch)))
				result, err := r.Resolve(t.Context(), subscribed(local.Namespace, global))
				require.NoError(t, err)
				require.Equal(t, fmt.Sprint("1.0.", patch), result.Changes[0].Version)
				c.Remove(local)
				advance(0)
			}
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // empties pools
			runtime.ReadMemStats(&stats)
			return float64(stats.HeapAlloc)
		}
		const reloads, bytesEach = 5000, 32 // less than anything that a reload could leave behind
		before := heapAfter(500)
		assert.Less(t, heapAfter(reloads)-before, float64(reloads*bytesEach))
	})
}

// Sources fail, panic, hang, flap and are replaced and removed while many goroutines resolve.
func TestStress(t *testing.T) {
	keys := []entity.CatalogKey{global, {Namespace: "olm", Name: "certified"}, local, {Namespace: "lab", Name: "mine"}}
	options := cache.Options{RefreshInterval: 3 * time.Second, MaxAge: 5 * time.Second, LoadTimeout: 4 * time.Second}
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inBubble(t, options, func(t *testing.T, c *cache.Cache) {
				// The subscriber's view changes only when it is told to look.
				seen := map[entity.CatalogKey]cache.Status{}
				changes := c.Subscribe(t.Context())
				var subscriber sync.WaitGroup
				subscriber.Go(func() {
					for key := range changes {
						seen[key], _ = c.Status(key)
					}
				})

				var actors sync.WaitGroup
				made := make([][]*fake, len(keys))
				r := resolver.New(c, resolver.Options{})
				for i, key := range keys {
					actors.Go(func() { made[i] = disturb(t, c, key, rand.New(rand.NewPCG(seed, uint64(i)))) })
					for j := range 4 {
						actors.Go(func() { keepResolving(t, r, key, rand.New(rand.NewPCG(seed, uint64(100*j+100+i)))) })
					}
				}
				actors.Wait()

				// Every source is well again, and nobody asks.
				advance(options.LoadTimeout + 2*time.Second + options.RefreshInterval)
				final := map[entity.CatalogKey]cache.Status{}
				for _, key := range keys {
					final[key] = statusOf(t, c, key)
				}
				require.NoError(t, c.Close())
				subscriber.Wait()
				for i, key := range keys {
					require.NoError(t, final[key].Err)
					require.NoError(t, seen[key].Err)
					assert.Equal(t, disturbances, patchOf(final[key].Catalog))
					assert.Same(t, final[key].Catalog, seen[key].Catalog)
					for _, source := range made[i] {
						assert.EqualValues(t, 1, source.closes.Load())
					}
				}
			})
		})
	}
}

const disturbances = 100

// A stepError is a failure that a step of disturb caused.
type stepError int

func (e stepError) Error() string { return fmt.Sprint("broken at step ", int(e)) }

// moment returns a short time on a coarse grid, so that events often coincide.
func moment(random *rand.Rand) time.Duration {
	return time.Duration(random.IntN(10)) * 100 * time.Millisecond
}

// disturb changes a source at random, leaves it healthy, and returns all that
// it set. Content and errors carry the number of the step that they come from.
func disturb(t *testing.T, c *cache.Cache, key entity.CatalogKey, random *rand.Rand) (made []*fake) {
	var source *fake
	setAt := 0
	for step := range disturbances + 1 {
		behaviours := []cache.SourceFunc{
			serves(step), after(moment(random), serves(step)), fails(stepError(step)), after(moment(random), fails(stepError(step))),
			fails(nil), hangs, func(context.Context) (*entity.Catalog, error) { panic("oops") },
		}
		behaviour, action := behaviours[random.IntN(len(behaviours))], random.IntN(10)
		if step == disturbances {
			behaviour, action = serves(step), -1
		}
		if source == nil || action == 0 {
			source, setAt = newFake(behaviour), step
			made = append(made, source)
			c.Set(key, source)
		}
		source.now(behaviour)
		switch action {
		case 1:
			c.Remove(key)
			source = nil
		case 2, 3:
			c.Invalidate(key)
		case 4, 5, 6:
			source.signal()
		}
		time.Sleep(moment(random))

		status, exists := c.Status(key)
		assert.Equal(t, source != nil, exists)
		if failedAt, ok := errors.AsType[stepError](status.Err); ok {
			assert.GreaterOrEqual(t, int(failedAt), max(setAt, patchOf(status.Catalog)), "an error outlived its source, or a later success")
		}
		if status.Catalog != nil {
			assert.GreaterOrEqual(t, patchOf(status.Catalog), setAt, "content outlived its source")
		}
	}
	_, err := c.Snapshot(t.Context(), key.Namespace) // a source that was never needed is never loaded
	assert.NoError(t, err)
	return made
}

// keepResolving checks that each result is just what its own snapshot implies.
//
//nolint:testifylint // require may not be used outside the test's own goroutine
func keepResolving(t *testing.T, r *resolver.Resolver, from entity.CatalogKey, random *rand.Rand) {
	request, newest := subscribed(from.Namespace, from), 0
	for range 50 {
		time.Sleep(moment(random))
		ctx, cancel := context.WithTimeout(t.Context(), 3*moment(random))
		result, err := r.Resolve(ctx, request)
		cancel()
		if result == nil {
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			continue
		}

		readable := true
		for _, status := range result.Snapshot.Sources() {
			assert.NotErrorIs(t, status.Err, context.Canceled)
			assert.Equal(t, status.Err == nil, status.FailingSince.IsZero())
			if status.Catalog == nil {
				readable = false
				assert.Error(t, status.Err)
			}
		}
		status, exists := result.Snapshot.Lookup(from)
		if assert.Equal(t, readable && exists, err == nil, err) && err == nil {
			assert.Same(t, status.Catalog.Packages()[0].Bundles[0], result.Changes[0].Entry.Bundle)
			assert.GreaterOrEqual(t, patchOf(status.Catalog), newest, "an older load overwrote a newer one")
			newest = patchOf(status.Catalog)
		}
	}
}
