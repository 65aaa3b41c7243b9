package main

import (
	"encoding"
	"fmt"

	"github.com/spf13/cobra"
)

// addFailOn adds --fail-on, for a command that reports findings.
func addFailOn(cmd *cobra.Command, severity *string) {
	cmd.Flags().StringVar(severity, "fail-on", "error", "exit with 1 for a finding of this `SEVERITY` or worse: error, warning")
	completeWith(cmd, "fail-on", "error", "warning")
}

func checkFailOn(severity string) error {
	if severity != "error" && severity != "warning" {
		return fmt.Errorf("--fail-on %s: it must be error or warning", severity)
	}
	return nil
}

// parseEach parses the values of a flag that repeats, such as --ignore.
func parseEach[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](flag string, texts []string) ([]T, error) {
	values := make([]T, len(texts))
	for i, text := range texts {
		if err := P(&values[i]).UnmarshalText([]byte(text)); err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
	}
	return values, nil
}
