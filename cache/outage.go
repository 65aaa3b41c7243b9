package cache

import "time"

const (
	firstRetry = 100 * time.Millisecond

	// patience is how long snapshots wait for the retry of a source whose last
	// failure took longer than that.
	patience = 2 * time.Second
	// Snapshots may lose waitBurst to a source's failed loads, and after that
	// one part in waitShare of the time that passes.
	waitBurst = 3 * time.Second
	waitShare = 10
)

// An outage paces the retries of a failing source. It is zero until a load
// fails, and again after a success or an invalidation.
type outage struct {
	pause     time.Duration // before the next retry in the background
	slow      bool          // the last failure took longer than patience
	restUntil time.Time     // before this, snapshots do not wait for retries
}

func (o *outage) begun() bool { return o.pause != 0 }

func (o *outage) affordable() bool { return !time.Now().Before(o.restUntil) }

// add accounts for a failed load.
func (o *outage) add(l *load, maxPause time.Duration) {
	took := time.Since(l.started)
	o.pause = min(max(2*o.pause, firstRetry), maxPause)
	o.slow = took > patience
	if l.awaited {
		if fullCredit := time.Now().Add(-waitBurst * waitShare); o.restUntil.Before(fullCredit) {
			o.restUntil = fullCredit
		}
		o.restUntil = o.restUntil.Add(min(took, patience) * waitShare)
	}
}
