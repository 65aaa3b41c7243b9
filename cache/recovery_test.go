package cache_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/entity"
)

func TestNextSnapshotSeesRecovery(t *testing.T) {
	tests := []struct {
		name            string
		outage, healthy cache.SourceFunc
	}{
		{"refused", fails(errDown), serves(1)},
		{"refused, then slow to load", fails(errDown), after(30*time.Second, serves(1))},
		{"slow to fail", after(time.Second, fails(errDown)), after(time.Second, serves(1))},
		{"hung", hangs, after(time.Second, serves(1))},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			inBubble(t, cache.Options{}, func(t *testing.T, c *cache.Cache) {
				source := newFake(test.outage)
				c.Set(global, source)
				require.Error(t, snapshotOf(t, c, global).Err)

				source.now(test.healthy)
				status := snapshotOf(t, c, global)
				assert.Equal(t, cache.Status{Key: global, Catalog: status.Catalog, LastSuccess: time.Now(), Generation: 1}, status)
				assert.Equal(t, 1, patchOf(status.Catalog))
			})
		})
	}
}

func TestFailingSourceDoesNotHoldUpEveryCaller(t *testing.T) {
	for name, outage := range map[string]cache.SourceFunc{
		"hung":           hangs,
		"fails in 5s":    after(5*time.Second, fails(errDown)),
		"fails in 1s":    after(time.Second, fails(errDown)),
		"fails in 50 ms": after(50*time.Millisecond, fails(errDown)),
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, cache.Options{}, func(t *testing.T, c *cache.Cache) {
				source := newFake(outage)
				c.Set(global, source)
				snapshotOf(t, c, global)

				start := time.Now()
				for range 1000 {
					require.Error(t, snapshotOf(t, c, global).Err)
				}
				assert.Less(t, time.Since(start), 5*time.Second)

				source.now(serves(1))
				c.Invalidate(global)
				require.NoError(t, snapshotOf(t, c, global).Err, "invalidating lifts the ration")
				advance(5 * time.Second)
			})
		})
	}
}

func TestRecoveryIsNoticedUnasked(t *testing.T) {
	tests := []struct {
		name    string
		outage  cache.SourceFunc
		signals bool
		within  time.Duration
	}{
		{"refused", fails(errDown), false, 2 * time.Second},
		{"refused, with a signal", fails(errDown), true, 100 * time.Millisecond},
		{"hung, with a signal", hangs, true, 100 * time.Millisecond},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			inBubble(t, cache.Options{}, func(t *testing.T, c *cache.Cache) {
				source := newFake(test.outage)
				c.Set(global, source)
				since := snapshotOf(t, c, global).FailingSince
				changes := c.Subscribe(t.Context())

				advance(time.Hour)
				assert.Equal(t, since, statusOf(t, c, global).FailingSince)
				assert.Empty(t, received(changes), "the same failure is not news")
				assert.Less(t, source.loads.Load(), int64(time.Hour/(2*time.Second))+10, "retries back off")

				source.now(serves(1))
				if test.signals {
					source.signal()
				}
				advance(test.within)
				require.NoError(t, statusOf(t, c, global).Err)
				assert.Equal(t, []entity.CatalogKey{global}, received(changes))
			})
		})
	}
}

func TestStaleContentServesUntilItEnds(t *testing.T) {
	tests := map[string]func(*cache.Cache, *fake){
		"expired":                func(*cache.Cache, *fake) { advance(time.Second) },
		"expired in a hung load": func(_ *cache.Cache, source *fake) { source.now(hangs); source.signal(); advance(time.Second) },
		"invalidated":            func(c *cache.Cache, _ *fake) { c.Invalidate(global) },
	}
	for name, end := range tests {
		t.Run(name, func(t *testing.T) {
			inBubble(t, cache.Options{}, func(t *testing.T, c *cache.Cache) {
				source := newFake(serves(1))
				c.Set(global, source)
				good := snapshotOf(t, c, global)

				source.now(fails(errDown))
				advance(5 * time.Minute)
				require.ErrorIs(t, statusOf(t, c, global).Err, errDown)

				advance(25*time.Minute - time.Second)
				stale := snapshotOf(t, c, global)
				assert.Same(t, good.Catalog, stale.Catalog)
				assert.Equal(t, good.LastSuccess, stale.LastSuccess)
				assert.Equal(t, good.LastSuccess.Add(5*time.Minute), stale.FailingSince)

				changes := c.Subscribe(t.Context())
				end(c, source)
				assert.Nil(t, statusOf(t, c, global).Catalog)
				require.ErrorIs(t, statusOf(t, c, global).Err, errDown)
				assert.Equal(t, []entity.CatalogKey{global}, received(changes))
			})
		})
	}
}

func TestRecoveredContentDoesNotExpire(t *testing.T) {
	inBubble(t, cache.Options{RefreshInterval: -1}, func(t *testing.T, c *cache.Cache) {
		source := newFake(serves(1))
		c.Set(global, source)
		snapshotOf(t, c, global)
		source.now(fails(errDown))
		advance(time.Second)
		source.signal()
		advance(time.Second)
		require.Error(t, statusOf(t, c, global).Err)

		source.now(serves(1))
		advance(time.Hour)
		assert.NotNil(t, statusOf(t, c, global).Catalog)
	})
}

func TestNegativeOptionsTurnThingsOff(t *testing.T) {
	inBubble(t, cache.Options{RefreshInterval: -1, MaxRetryInterval: -1, MaxAge: -1, LoadTimeout: -1}, func(t *testing.T, c *cache.Cache) {
		source := newFake(after(time.Hour, serves(1)))
		c.Set(global, source)
		require.NoError(t, snapshotOf(t, c, global).Err)

		source.now(fails(errDown))
		advance(time.Hour)
		require.NoError(t, statusOf(t, c, global).Err)

		source.signal()
		advance(time.Hour)
		assert.Nil(t, statusOf(t, c, global).Catalog)
		assert.EqualValues(t, 2, source.loads.Load())

		source.now(serves(2))
		require.NoError(t, snapshotOf(t, c, global).Err)
	})
}

func TestSignalDuringLoadIsNotLost(t *testing.T) {
	inBubble(t, cache.Options{}, func(t *testing.T, c *cache.Cache) {
		source := newFake(after(time.Second, serves(1)))
		c.Set(global, source)
		time.AfterFunc(time.Second/2, func() {
			source.now(serves(2))
			source.signal()
		})
		assert.Equal(t, 1, patchOf(snapshotOf(t, c, global).Catalog))
		advance(time.Second)
		assert.Equal(t, 2, patchOf(statusOf(t, c, global).Catalog))
	})
}

func TestStormOfSignalsIsPaced(t *testing.T) {
	inBubble(t, cache.Options{}, func(t *testing.T, c *cache.Cache) {
		source := newFake(serves(0))
		c.Set(global, source)
		snapshotOf(t, c, global)
		for patch := 1; patch <= 1000; patch++ {
			source.now(serves(patch))
			source.signal()
			advance(time.Millisecond)
		}
		advance(time.Second)
		assert.InDelta(t, 11, source.loads.Load(), 1)
		assert.Equal(t, 1000, patchOf(statusOf(t, c, global).Catalog))
	})
}

func TestSubscriberIsToldOfEveryChange(t *testing.T) {
	inBubble(t, cache.Options{}, func(t *testing.T, c *cache.Cache) {
		source := newFake(serves(1))
		refresh := func(behaviour cache.SourceFunc) func() {
			return func() { source.now(behaviour); advance(5 * time.Minute) }
		}
		changes := c.Subscribe(t.Context())
		steps := []struct {
			name string
			do   func()
			told bool
		}{
			{"set", func() { c.Set(global, source) }, true},
			{"first load", func() { snapshotOf(t, c, global) }, true},
			{"same content", refresh(serves(1)), false},
			{"invalidated, same content", func() { c.Invalidate(global) }, false},
			{"new content", refresh(serves(2)), true},
			{"failure", refresh(fails(errDown)), true},
			{"same failure", refresh(fails(errors.New(errDown.Error()))), false},
			{"another failure", refresh(fails(errors.New("no such host"))), true},
			{"recovery", refresh(serves(2)), true},
			{"replaced", func() { c.Set(global, fails(errDown)) }, true},
			{"removed", func() { c.Remove(global) }, true},
			{"removed again", func() { c.Remove(global); c.Invalidate(global) }, false},
		}
		for _, step := range steps {
			step.do()
			assert.Equal(t, step.told, len(received(changes)) > 0, step.name)
		}
	})
}

func TestIdleSubscriberBlocksNothingAndMissesNothing(t *testing.T) {
	inBubble(t, cache.Options{}, func(t *testing.T, c *cache.Cache) {
		changes := c.Subscribe(t.Context())
		for patch := range 1000 {
			c.Set(global, serves(patch))
			snapshotOf(t, c, global)
		}
		c.Set(local, serves(1))

		keys := received(changes)
		assert.Subset(t, keys, []entity.CatalogKey{global, local})
		assert.LessOrEqual(t, len(keys), 3)
	})
}

func TestSubscriptionEnds(t *testing.T) {
	inBubble(t, cache.Options{}, func(t *testing.T, c *cache.Cache) {
		ctx, cancel := context.WithCancel(t.Context())
		cancelled, closed := c.Subscribe(ctx), c.Subscribe(t.Context())
		cancel()
		_, open := <-cancelled
		assert.False(t, open)

		require.NoError(t, c.Close())
		for _, changes := range []<-chan entity.CatalogKey{closed, c.Subscribe(t.Context())} {
			_, open = <-changes
			assert.False(t, open)
		}
	})
}
