package scale_test

import (
	"runtime"
	"testing"
	"time"
)

// reportRatio runs two jobs in turn, so that a noisy machine slows both alike,
// and reports the time and the allocated bytes of the second over the first's.
func reportRatio(b *testing.B, first, second func()) {
	b.Helper()
	jobs := [2]func(){first, second}
	var times [2]time.Duration
	var bytes [2]uint64
	var before, after runtime.MemStats
	first() // builds the indexes that a catalog keeps
	second()
	for b.Loop() {
		for i, job := range jobs {
			runtime.ReadMemStats(&before)
			start := time.Now()
			job()
			times[i] += time.Since(start)
			runtime.ReadMemStats(&after)
			bytes[i] += after.TotalAlloc - before.TotalAlloc
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[0].Seconds()*1000/float64(b.N), "ms-first")
	b.ReportMetric(float64(times[1])/float64(times[0]), "x-time")
	b.ReportMetric(float64(bytes[1])/float64(bytes[0]), "x-memory")
}
