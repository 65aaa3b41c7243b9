package cache

import (
	"cmp"
	"time"
)

// Timing is the timeout and intervals that suit one source. Each field means
// what it does in [Options], and zero leaves the choice to the cache.
type Timing struct {
	RefreshInterval  time.Duration
	MaxRetryInterval time.Duration
	MaxAge           time.Duration
	LoadTimeout      time.Duration
}

// A TimedSource is a source that states its own timing. For example, a catalog
// image takes longer to load than a catalog server, and should be retried less often.
//
// The source's values replace those of the cache's [Options], but what the
// options turn off with a negative value stays off.
type TimedSource interface {
	Source
	// Timing is called once, when the source is set.
	Timing() Timing
}

// timingOf returns the timing that applies to source, with no zero field.
func (o Options) timingOf(source Source) Timing {
	var own Timing
	if timed, ok := source.(TimedSource); ok {
		// A source that panics here gets the cache's timing.
		_ = catchPanic(func() error {
			own = timed.Timing()
			return nil
		})
	}
	choose := func(ofSource, ofCache, standard time.Duration) time.Duration {
		if ofCache < 0 {
			return ofCache
		}
		return cmp.Or(ofSource, ofCache, standard)
	}
	return Timing{
		RefreshInterval:  choose(own.RefreshInterval, o.RefreshInterval, 5*time.Minute),
		MaxRetryInterval: choose(own.MaxRetryInterval, o.MaxRetryInterval, 2*time.Second),
		MaxAge:           choose(own.MaxAge, o.MaxAge, 30*time.Minute),
		LoadTimeout:      choose(own.LoadTimeout, o.LoadTimeout, time.Minute),
	}
}
