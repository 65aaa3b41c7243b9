package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"
)

// A result holds the medians of one command's runs, and its output.
type result struct {
	wall, cpu float64 // seconds
	memory    float64 // bytes
	output    []byte
}

func (r result) String() string {
	return fmt.Sprintf("%.0f ms\t%.0f ms\t%.0f MiB", r.wall*1e3, r.cpu*1e3, r.memory/(1<<20))
}

func (r result) over(base result) string {
	return fmt.Sprintf("%.1fx\t%.1fx\t%.1fx", r.wall/base.wall, r.cpu/base.cpu, r.memory/base.memory)
}

// measure runs the commands in turn, so that other load falls on all alike.
func measure(runs int, commands ...[]string) ([]result, error) {
	results := make([]result, len(commands))
	samples := make([]struct{ wall, cpu, memory []float64 }, len(commands))
	for range runs {
		for i, args := range commands {
			cmd := exec.Command(args[0], args[1:]...)
			cmd.Stderr = os.Stderr
			start := time.Now()
			output, err := cmd.Output()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", cmd, err)
			}
			s, state := &samples[i], cmd.ProcessState
			s.wall = append(s.wall, time.Since(start).Seconds())
			s.cpu = append(s.cpu, (state.UserTime() + state.SystemTime()).Seconds())
			s.memory = append(s.memory, peakMemory(state))
			results[i] = result{median(s.wall), median(s.cpu), median(s.memory), output}
		}
	}
	return results, nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
