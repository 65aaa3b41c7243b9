package main

import (
	"encoding/json"
	"strings"

	"github.com/opsolve/opsolve/internal/printable"
	"github.com/opsolve/opsolve/resolver"
)

// The formats of --output.
const (
	outputText     = "text"
	outputJSON     = "json"
	outputDOT      = "dot"
	outputMarkdown = "markdown"
)

// printJSON prints an object with one member, a list that is never null.
func printJSON[T any](c console, name string, list []T) error {
	return printValue(c, map[string][]T{name: append([]T{}, list...)})
}

// printValue prints a value as JSON.
func printValue[T any](c console, value T) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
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
