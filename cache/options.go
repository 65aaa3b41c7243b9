package cache

import (
	"cmp"
	"log/slog"
	"time"
)

// Options configure a [Cache]. The zero value suits a controller.
type Options struct {
	// RefreshInterval is the time between loads of a healthy source.
	// Zero means 5 minutes, and a negative value never.
	RefreshInterval time.Duration
	// MaxRetryInterval caps the pause before a failed source is tried again in
	// the background, which starts at 100 ms and doubles. Zero means 2 seconds,
	// and a negative value leaves retries to [Cache.Snapshot].
	MaxRetryInterval time.Duration
	// MaxAge is how long after its last success a failing source's content
	// still serves. Zero means 30 minutes, and a negative value not at all.
	MaxAge time.Duration
	// LoadTimeout is how long a load may take before it has failed.
	// Zero means 1 minute, and a negative value no limit.
	LoadTimeout time.Duration

	// Logger is told of changes in health and content. Nil logs nothing.
	Logger *slog.Logger
}

func (o Options) withDefaults() Options {
	return Options{
		RefreshInterval:  cmp.Or(o.RefreshInterval, 5*time.Minute),
		MaxRetryInterval: cmp.Or(o.MaxRetryInterval, 2*time.Second),
		MaxAge:           cmp.Or(o.MaxAge, 30*time.Minute),
		LoadTimeout:      cmp.Or(o.LoadTimeout, time.Minute),
		Logger:           cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
	}
}
