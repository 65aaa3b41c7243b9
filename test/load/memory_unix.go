//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

// peakMemory returns a process's largest resident size in bytes. Linux starts
// that count at the size of the parent, so this program must stay small.
func peakMemory(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}
