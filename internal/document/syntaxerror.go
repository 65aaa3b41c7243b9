package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// A SyntaxError says where a file stops being JSON or YAML that can be read.
type SyntaxError struct {
	File  string
	Line  int // 0 if unknown
	Cause string
	// Template reports a {{ }} action near the error, as in a Helm chart.
	Template bool
}

func (e *SyntaxError) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// A mistake is a common way to spoil a line, to which a parser's own message
// does not point.
type mistake struct {
	pattern *regexp.Regexp
	advice  string // completes "line 3 ..."
}

const noBreakSpace = "\u00a0"

// kubectlFailure matches the messages with which kubectl and oc fail.
var kubectlFailure = regexp.MustCompile(`^(error: |Error from server|Unable to connect to the server|The connection to the server )`)

// IsKubectlFailure reports whether a line is an error message of kubectl.
func IsKubectlFailure(line string) bool { return kubectlFailure.MatchString(line) }

// strayText is what copying from a terminal, a web page or a chat leaves in a file.
var strayText = []mistake{
	{regexp.MustCompile(`\x00`), "has a NUL byte: the file is not text, or is UTF-16 with no byte order mark; save it as UTF-8"},
	{regexp.MustCompile(`\x1b\[`), "has a terminal's colour codes: save the output again without colour"},
	{regexp.MustCompile("^ *```"), "is a Markdown fence: remove it"},
	{regexp.MustCompile(`^(\S*[$%>❯]|\[.*\][$#]|PS .*>)? *(kubectl|oc|opm|cat) [^:]*$`), "is a shell command: remove it"},
	{kubectlFailure, "is an error from kubectl: the command failed, so run it again"},
	{regexp.MustCompile(`^(Warning: |[IWE]\d{4} \d\d:\d\d|(WARN|INFO)\[\d+\]|time=".*" level=)`), "is a warning or log message: remove it, and save only the command's standard output"},
	{regexp.MustCompile(`^\s*/[/*]`), "is a comment in the style of C: remove it"},
}

// yamlMistakes adds what spoils only YAML.
var yamlMistakes = append(slices.Clip(strayText),
	mistake{regexp.MustCompile(`^ *\t`), "is indented with a tab: use spaces"},
	mistake{regexp.MustCompile(`(^|[-: ])` + noBreakSpace), "has a no-break space: use a plain one"},
)

// adviceFor returns the advice for the first of the mistakes that a line has.
func adviceFor(line []byte, mistakes []mistake) string {
	for _, m := range mistakes {
		if m.pattern.Match(line[:min(len(line), 4096)]) {
			return m.advice
		}
	}
	return ""
}

// yamlError turns an error of the parser or the converter into one that names
// the line at fault and, if it can, the mistake.
func yamlError(file string, p piece, err error) error {
	if e := badCharacter(file, p); e != nil {
		return e
	}
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &SyntaxError{File: file, Line: p.line, Cause: "not valid YAML: " + err.Error()}
	}
	line, contextLine := max(cause.Mark.Line, 1), cause.ContextMark.Line
	e := &SyntaxError{File: file, Line: p.fileLine(line), Cause: cause.Message}
	if cause.Stage != yaml.ConstructorStage {
		e.Cause = "not valid YAML: " + e.Cause
	}
	if contextLine != 0 && contextLine != line && cause.ContextMsg != "" {
		e.Cause += fmt.Sprintf(" (%s from line %d)", cause.ContextMsg, p.fileLine(contextLine))
	}

	// The parser often notices a mistake a line or two late, and stray text
	// above a document even later.
	number, advised := 0, false
	for content := range bytes.Lines(p.text) {
		if number++; number > line {
			break
		}
		mistakes := strayText
		if number == contextLine || number >= line-2 {
			mistakes = yamlMistakes
			e.Template = e.Template || bytes.Contains(content, []byte("{{"))
		} else if number > 1 {
			continue
		}
		if advice := adviceFor(content, mistakes); advice != "" && !advised {
			e.Line, advised = p.fileLine(number), true
			e.Cause = fmt.Sprintf("not valid YAML: line %d %s", e.Line, advice)
		}
	}
	return e
}

// badCharacter returns an error for the first line with a character that YAML
// forbids, for which the parser gives no line.
func badCharacter(file string, p piece) *SyntaxError {
	isForbidden := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) || r == '\f' || r == '\v' }
	number := 0
	for line := range bytes.Lines(p.text) {
		number++
		advice := "is not UTF-8: save the file as UTF-8"
		if i := bytes.IndexFunc(line, isForbidden); i >= 0 {
			r, _ := utf8.DecodeRune(line[i:])
			advice = cmp.Or(adviceFor(line[i:], strayText), fmt.Sprintf("has the control character %U: remove it", r))
		} else if utf8.Valid(line) {
			continue
		}
		return &SyntaxError{File: file, Line: p.fileLine(number), Cause: fmt.Sprintf("not valid YAML: line %d %s", p.fileLine(number), advice)}
	}
	return nil
}
