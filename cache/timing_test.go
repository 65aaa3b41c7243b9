package cache_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/entity"
)

type timedFake struct {
	*fake
	timing cache.Timing
}

func (f timedFake) Timing() cache.Timing { return f.timing }

func TestSourceStatesItsTimeout(t *testing.T) {
	tests := []struct {
		name              string
		ofCache, ofSource time.Duration
		want              string // the error, for a load of 10 minutes
	}{
		{"neither", 0, 0, "no answer within 1m0s"},
		{"the cache alone", time.Second, 0, "no answer within 1s"},
		{"the source extends it", time.Second, time.Hour, ""},
		{"the source shortens it", time.Hour, time.Second, "no answer within 1s"},
		{"the source turns it off", 0, -1, ""},
		{"off in the cache stays off", -1, time.Second, ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			inBubble(t, cache.Options{LoadTimeout: test.ofCache}, func(t *testing.T, c *cache.Cache) {
				c.Set(global, timedFake{newFake(func(ctx context.Context) (*entity.Catalog, error) {
					select {
					case <-ctx.Done():
						return nil, ctx.Err()
					case <-time.After(10 * time.Minute):
						return catalogOf(1), nil
					}
				}), cache.Timing{LoadTimeout: test.ofSource}})
				if err := snapshotOf(t, c, global).Err; test.want == "" {
					require.NoError(t, err)
				} else {
					require.ErrorContains(t, err, test.want)
				}
			})
		})
	}
}

func TestSourceStatesItsIntervals(t *testing.T) {
	inBubble(t, cache.Options{}, func(t *testing.T, c *cache.Cache) {
		source := timedFake{newFake(serves(1)), cache.Timing{RefreshInterval: time.Hour, MaxRetryInterval: -1, MaxAge: 3 * time.Hour}}
		c.Set(global, source)
		snapshotOf(t, c, global)
		source.now(fails(errDown))

		advance(59 * time.Minute)
		assert.EqualValues(t, 1, source.loads.Load(), "no refresh yet")
		advance(2 * time.Hour)
		assert.EqualValues(t, 2, source.loads.Load(), "one refresh, and no retry")
		assert.NotNil(t, statusOf(t, c, global).Catalog)
		advance(2 * time.Minute)
		assert.Nil(t, statusOf(t, c, global).Catalog)
	})
}

// A second read of a broken pipe would find it empty, which is a valid catalog.
func TestLoadOnceNeverLoadsAgain(t *testing.T) {
	inBubble(t, cache.Options{LoadOnce: true}, func(t *testing.T, c *cache.Cache) {
		pipe, slow := newFake(nil), newFake(after(30*time.Second, serves(1)))
		pipe.now(func(context.Context) (*entity.Catalog, error) {
			pipe.now(serves(2))
			return nil, errDown
		})
		c.Set(global, pipe)
		c.Set(local, slow)
		for range 2 {
			snapshot, err := c.Snapshot(t.Context())
			require.NoError(t, err)
			status, _ := snapshot.Lookup(global)
			require.ErrorIs(t, status.Err, errDown)
			pipe.signal()
			advance(time.Hour)
		}
		assert.EqualValues(t, 1, pipe.loads.Load())
		assert.EqualValues(t, 1, slow.loads.Load())

		c.Invalidate(global)
		assert.Equal(t, 2, patchOf(snapshotOf(t, c, global).Catalog))
	})
}
