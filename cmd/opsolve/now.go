package main

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"
)

// addNow adds --now, for a command whose answer depends on the time.
func addNow(flags *pflag.FlagSet, now *string) {
	flags.StringVar(now, "now", "", "take this `TIME` as the present, such as 2030-01-01T00:00:00Z")
}

func parseNow(text string) (time.Time, error) {
	if text == "" {
		return time.Now(), nil
	}
	now, err := time.Parse(time.RFC3339, text)
	if err != nil || now.IsZero() { // Kubernetes writes the zero time as null
		return now, fmt.Errorf("--now %s: it is not a time such as 2030-01-01T00:00:00Z", text)
	}
	return now, nil
}
