package main

import (
	"encoding/json"
	"io"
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

// print writes a result to standard output.
func (c console) print(text string) error {
	_, err := io.WriteString(c.stdout, text)
	return err
}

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

// A report is the answer for one namespace.
type report interface {
	Text(color bool) string
	DOT() string
}

// printNamespaces prints the answers of resolve or path in the chosen format.
func printNamespaces[R report](j *job, reports []R) error {
	if j.output == outputJSON {
		return printJSON(j.console, "namespaces", reports)
	}
	texts := make([]string, len(reports))
	for i, r := range reports {
		if j.output == outputDOT {
			texts[i] = r.DOT()
		} else {
			texts[i] = r.Text(j.color)
		}
	}
	switch {
	case len(reports) > 0:
		return j.print(strings.Join(texts, "\n"))
	case j.output == outputDOT:
		return j.print("digraph {}\n")
	case j.namespace != "":
		return j.print("Nothing to resolve: namespace " + printable.Line(j.namespace) + " has no Subscription.\n")
	default:
		return j.print("Nothing to resolve: the input has no Subscription.\n")
	}
}

func statusOf(outcome resolver.Outcome) exitStatus {
	switch outcome {
	case resolver.Resolved:
		return exitOK
	case resolver.Errored:
		return exitError
	default:
		return exitProblems
	}
}
