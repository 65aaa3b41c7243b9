package document

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v4"
)

const noBreakSpace = "\u00a0"

// slips are what pasting from a web page or a chat leaves in a file. They are
// hard to see, and the parser's own words do not point to them.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("^ *```"), "is a Markdown fence: remove it"},
	{regexp.MustCompile(`^ *\t`), "is indented with a tab: use spaces"},
	{regexp.MustCompile(`(^|[-: ])` + noBreakSpace), "has a no-break space: use a plain one"},
	{regexp.MustCompile(`^\s*/[/*]`), "is a comment in the style of C: remove it"},
}

func yamlError(file string, text []byte, err error) error {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &SyntaxError{File: file, Cause: "not valid YAML: " + err.Error()}
	}
	line, from := fault.Mark.Line, fault.ContextMark.Line
	e := &SyntaxError{File: file, Line: line, Cause: fault.Message}
	if fault.Stage != yaml.ConstructorStage {
		e.Cause = "not valid YAML: " + e.Cause
	}
	if from != 0 && from != line && fault.ContextMsg != "" {
		e.Cause += fmt.Sprintf(" (%s from line %d)", fault.ContextMsg, from)
	}

	// The parser often notices a fault a line or two late.
	number, advice := 0, ""
	for content := range bytes.Lines(text) {
		if number++; number > line {
			break
		} else if number != from && number < line-2 {
			continue
		}
		e.Template = e.Template || bytes.Contains(content, []byte("{{"))
		for _, slip := range slips {
			if advice == "" && slip.pattern.Match(content) {
				advice = fmt.Sprintf("; line %d %s", number, slip.advice)
			}
		}
	}
	e.Cause += advice
	return e
}
