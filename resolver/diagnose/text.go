package diagnose

import (
	"fmt"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/opsolve/opsolve/internal/printable"
	"github.com/opsolve/opsolve/resolver/internal/style"
	"github.com/opsolve/opsolve/resolver/internal/wording"
)

// Format says how much of a report to write, and how.
type Format struct {
	// Verbose also writes the findings of severity Info, and all evidence.
	Verbose bool
	// Color adds a terminal's colours to [Report.Text].
	Color bool
}

// Text returns the report for a terminal. It opens with the count of stuck
// operators and ends with what was not checked.
func (r *Report) Text(format Format) string {
	w := &textWriter{paint: style.Painter(format.Color), verbose: format.Verbose}
	w.WriteString(w.paint.Bold(r.headline()) + "\n")
	for _, f := range r.shown(format) {
		w.finding(f)
	}
	if note := r.omissions(format); note != "" {
		w.WriteString("\n" + note + "\n")
	}
	w.unchecked(r.Unchecked)
	return w.String()
}

// headline never calls a cluster healthy, only free of what could be checked.
func (r *Report) headline() string {
	count := func(severity Severity) int {
		return len(filtered(r.Findings, func(f Finding) bool { return f.Severity == severity }))
	}
	operators := wording.Count(r.Operators, "operator")
	var text string
	switch {
	case r.Stuck == 1:
		text = "1 of " + operators + " is stuck"
	case r.Stuck > 1:
		text = fmt.Sprintf("%d of %s are stuck", r.Stuck, operators)
	case count(Error) > 0:
		text = fmt.Sprintf("%s, which has not stopped any of %s yet", wording.Count(count(Error), "error"), operators)
	case len(r.Unchecked) > 0:
		text = "0 of " + operators + " found stuck, but not everything could be checked"
	default:
		text = "0 of " + operators + " found stuck"
	}
	if n := count(Warning); n > 0 {
		text += "; " + wording.Count(n, "warning")
	}
	return text
}

func (r *Report) shown(format Format) []Finding {
	return filtered(r.Findings, func(f Finding) bool { return format.Verbose || f.Severity != Info })
}

// omissions counts the findings that are not written, or returns "".
func (r *Report) omissions(format Format) string {
	var notes []string
	hidden := filtered(r.Findings, func(f Finding) bool { return !format.Verbose && f.Severity == Info })
	if young := len(filtered(hidden, func(f Finding) bool { return f.Kind == InProgress })); len(hidden) > 0 {
		notes = append(notes, fmt.Sprintf("Not shown without --verbose: %d in progress, %d harmless.", young, len(hidden)-young))
	}
	if r.Ignored > 0 {
		notes = append(notes, wording.Count(r.Ignored, "finding")+" ignored.")
	}
	return strings.Join(notes, " ")
}

// split returns the first sentence of the summary, without its full stop, and the rest.
func (f Finding) split() (headline, detail string) {
	headline, detail, _ = strings.Cut(f.Summary, ". ")
	return strings.TrimSuffix(headline, "."), detail
}

// affected names the first few operators that a finding affects, or returns "" if that is only its own object.
func (f Finding) affected() string {
	if len(f.Affects) == 0 || len(f.Affects) == 1 && f.Affects[0] == f.Object {
		return ""
	}
	return few(mapped(f.Affects, Ref.String))
}

// text returns the evidence as a sentence that names its object.
func (e Evidence) text() string {
	if e.Place.File != "" {
		return fmt.Sprintf("%s: defined in %s", e.Object, e.Place)
	}
	return fmt.Sprintf("%s: %s", e.Object, e.Message)
}

// text returns the fix's message with its risk, and whether it was proved.
func (fix Fix) text() string {
	var marks []string
	if fix.Risk != Safe {
		marks = append(marks, string(fix.Risk))
	}
	if fix.Proved {
		marks = append(marks, "proved")
	}
	if len(marks) == 0 {
		return fix.Message
	}
	return "(" + strings.Join(marks, ", ") + ") " + fix.Message
}

// commands returns all that a fix gives to paste.
func (fix Fix) commands() []string {
	commands := mapped(fix.Steps, func(s Step) string { return s.Command })
	if fix.Inspect != "" {
		return append([]string{fix.Inspect}, commands...)
	}
	return commands
}

type textWriter struct {
	strings.Builder
	paint   style.Painter
	verbose bool
}

// How much of a large cluster's findings is written without Format.Verbose.
const (
	textWidth          = 110
	mostEvidence       = 8
	longestEvidence    = 450
	mostUncheckedShown = 8
)

func (w *textWriter) finding(f Finding) {
	label := string(f.Severity) + ":"
	switch f.Severity {
	case Error:
		label = w.paint.Bad(label)
	case Warning:
		label = w.paint.Caution(label)
	case Info:
		label = w.paint.Faint(label)
	}
	headline, detail := f.split()
	fmt.Fprintf(w, "\n%s %s  %s\n", label, w.paint.Bold(printable.Line(headline)), w.paint.Faint("["+printable.Line(string(f.Kind))+"]"))
	w.paragraph("  ", "  ", detail)
	if affected := f.affected(); affected != "" {
		w.paragraph("  Affects: ", "    ", affected)
	}
	w.evidence(f)
	for i, fix := range f.Fixes {
		label := "  Or:  "
		if i == 0 {
			label = "  " + w.paint.Good("Fix:") + " "
		}
		const indent = "       "
		w.paragraph(label, indent, fix.text())
		for _, command := range fix.commands() {
			w.WriteString(indent + printable.Line(command) + "\n") // unwrapped, so that it can be pasted
		}
	}
}

// evidence skips what the summary has said already, but always names the manifests.
func (w *textWriter) evidence(f Finding) {
	count := 0
	for _, e := range f.Evidence {
		text := e.text()
		if !w.verbose && e.Place.File == "" {
			if f.summaryQuotes(e) {
				continue
			}
			if count++; count > mostEvidence {
				continue
			}
			text = printable.Clip(text, longestEvidence)
		}
		w.paragraph("  - ", "    ", text)
	}
	if count > mostEvidence {
		fmt.Fprintf(w, "  and %d more, which --verbose shows\n", count-mostEvidence)
	}
}

// summaryQuotes reports whether the summary has the evidence's message, judging by
// the message's end. Its start is often a label, such as "ResolutionFailed: ".
func (f Finding) summaryQuotes(e Evidence) bool {
	const enough = 50
	return strings.Contains(strings.ToLower(f.Summary), strings.ToLower(e.Message[max(0, len(e.Message)-enough):]))
}

func (w *textWriter) unchecked(all []Unchecked) {
	if len(all) == 0 {
		return
	}
	w.WriteString("\nNot checked:\n")
	for i, u := range all {
		if i == mostUncheckedShown && !w.verbose {
			fmt.Fprintf(w, "  and %d more, which --verbose shows\n", len(all)-i)
			break
		}
		w.WriteString("  - " + printable.Line(u.Subject+": "+u.Reason) + "\n") // unwrapped, since a reason may hold a flag to paste
	}
}

// paragraph wraps text, with one prefix on its first line and another on the rest.
func (w *textWriter) paragraph(firstPrefix, prefix, text string) {
	if text != "" {
		w.WriteString(firstPrefix + strings.ReplaceAll(wordwrap.WrapString(printable.Line(text), textWidth), "\n", "\n"+prefix) + "\n")
	}
}
