package cache

import "time"

const (
	firstRetry = 100 * time.Millisecond

	// slowFailure is how long a failed load may take before the source counts as
	// hung. A snapshot waits only this long for the retry of a hung source.
	slowFailure = 2 * time.Second

	// Snapshots may spend waitBurst waiting for a source's failed loads. After
	// that they may spend one second in every waitShare seconds.
	waitBurst = 3 * time.Second
	waitShare = 10
)

// A backoff paces the retries of a failing source. It is zero until a load
// fails, and again after a success or an invalidation.
type backoff struct {
	pause       time.Duration // before the next retry in the background
	hung        bool          // the last failure took longer than slowFailure
	noWaitUntil time.Time     // before this time, snapshots do not wait for retries
}

// active reports whether the last load failed.
func (b *backoff) active() bool { return b.pause != 0 }

// mayWait reports whether a snapshot may wait for a retry now.
func (b *backoff) mayWait() bool { return !time.Now().Before(b.noWaitUntil) }

// recordFailure doubles the pause. If a snapshot waited for the failed load, it
// also charges that time to the allowance that waitBurst and waitShare describe.
func (b *backoff) recordFailure(l *load, maxPause time.Duration) {
	took := time.Since(l.started)
	b.pause = min(max(2*b.pause, firstRetry), maxPause)
	b.hung = took > slowFailure
	if l.awaited {
		if fullAllowance := time.Now().Add(-waitBurst * waitShare); b.noWaitUntil.Before(fullAllowance) {
			b.noWaitUntil = fullAllowance
		}
		b.noWaitUntil = b.noWaitUntil.Add(min(took, slowFailure) * waitShare)
	}
}
