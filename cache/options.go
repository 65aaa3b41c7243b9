package cache

import (
	"log/slog"
	"time"
)

// Options configure a [Cache]. The zero value suits a controller.
// A [TimedSource] may replace the four durations for itself.
type Options struct {
	// RefreshInterval is the time between loads of a healthy source.
	// Zero means 5 minutes, and a negative value never.
	RefreshInterval time.Duration
	// MaxRetryInterval caps the pause before a failed source is tried again in
	// the background, which starts at 100 ms and doubles. Zero means 2 seconds,
	// and a negative value leaves retries to [Cache.Snapshot].
	MaxRetryInterval time.Duration
	// MaxAge is how long after its last success a failing source's content
	// is still used. Zero means 30 minutes, and a negative value not at all.
	MaxAge time.Duration
	// LoadTimeout is how long a load may take before it has failed.
	// Zero means 1 minute, and a negative value no limit.
	LoadTimeout time.Duration

	// Logger receives changes in health and content. Nil logs nothing.
	Logger *slog.Logger

	// LoadOnce loads each source only once, as suits a command. The cache does
	// not refresh, retry or watch the source, unless [Cache.Invalidate] asks for
	// another load. A pipe needs this, since a second read would find it empty.
	LoadOnce bool
}
