package main

import (
	"fmt"
	"sync"
	"time"

	"github.com/opsolve/opsolve/internal/printable"
)

const (
	progressInterval = 150 * time.Millisecond
	progressWidth    = 70 // short of any terminal's, since a line that wraps cannot be erased
	eraseLine        = "\r\x1b[K"
)

// showProgress keeps a line on a terminal up to date with what doing returns,
// until stop is called. Work that ends quickly shows nothing.
func (c console) showProgress(doing func() string) (stop func()) {
	if !c.interactive {
		return func() {}
	}
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		start, erase := time.Now(), ""
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				fmt.Fprint(c.stderr, erase)
				return
			case <-ticker.C:
				erase = eraseLine
				fmt.Fprintf(c.stderr, "%s%s (%.1fs)", erase, printable.Clip(printable.Line(doing()), progressWidth), time.Since(start).Seconds())
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}
