package main

import (
	"encoding/json"
	"strings"

	"github.com/opsolve/opsolve/internal/printable"
	"github.com/opsolve/opsolve/resolver"
)

// The formats of --output.
const (
	outputText = "text"
	outputJSON = "json"
	outputDOT  = "dot"
)

// printJSON prints an object with one member, a list that is never null.
func printJSON[T any](c console, name string, list []T) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(map[string][]T{name: append([]T{}, list...)}); err != nil {
		return err
	}
	return c.print(printable.JSON(text.String()))
}

func statusOf(outcome resolver.Outcome) exitStatus {
	switch outcome {
	case resolver.Resolved:
		return exitOK
	case resolver.Errored:
		return exitError
	case resolver.Unsatisfiable, resolver.Partial:
		return exitProblems
	}
	return exitError
}
