package resolver

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/opsolve/opsolve/internal/printable"
	"github.com/opsolve/opsolve/resolver/internal/style"
	"github.com/opsolve/opsolve/resolver/internal/wording"
)

// Tree returns the conflict's facts for people, one to a line: it opens with a
// Subscription and walks down to the cause.
func (c Conflict) Tree() string {
	var out strings.Builder
	var rails []string // what stands under each ancestor's branch
	for i, f := range c.Facts {
		depth := min(max(f.Depth, 0), len(rails)+min(i, 1))
		if depth > 0 {
			rails = rails[:depth-1]
			branch, rail := "└─ ", "   "
			if c.hasNextSibling(i) {
				branch, rail = "├─ ", "│  "
			}
			out.WriteString(strings.Join(rails, "") + branch)
			rails = append(rails, rail)
		}
		out.WriteString(printable.Line(f.Message) + "\n")
	}
	return out.String()
}

func (c Conflict) hasNextSibling(i int) bool {
	for _, f := range c.Facts[i+1:] {
		if f.Depth <= c.Facts[i].Depth {
			return f.Depth == c.Facts[i].Depth
		}
	}
	return false
}

// Text returns the result for people: changes, conflicts with their fixes,
// states and warnings. With color it holds ANSI colours, and no other escape.
func (r *Result) Text(color bool) string {
	paint := style.Painter(color)
	sections := []string{r.headline(paint) + "\n"}
	add := func(section string) {
		if section != "" {
			sections = append(sections, style.Indent(section))
		}
	}
	if r.Error != "" {
		add(printable.Line(r.Error) + "\n")
	}
	add(changesText(r.Changes))
	for _, c := range r.Conflicts {
		add(c.Tree())
		add(c.remediesText(paint))
	}
	add(r.statesText(paint))
	add(r.warningsText(paint))
	return strings.Join(sections, "\n")
}

func (r *Result) headline(paint style.Painter) string {
	name := paint.Bold(printable.Line(r.Namespace)) + ": "
	changes := wording.Count(len(r.Changes), "change")
	switch {
	case r.Outcome == Errored:
		return name + paint.Bad("error")
	case r.Outcome == Partial:
		return name + paint.Caution("partly resolved") + ", " + changes
	case r.Outcome == Resolved && len(r.Changes) == 0:
		return name + paint.Good("nothing to change")
	case r.Outcome == Resolved:
		return name + paint.Good(changes)
	case len(r.Conflicts) > 1:
		return name + paint.Bad("cannot resolve") + fmt.Sprintf(" (%d conflicts; each needs a fix)", len(r.Conflicts))
	default:
		return name + paint.Bad("cannot resolve")
	}
}

// String returns the change as one line for people.
func (c Change) String() string { return strings.Join(c.columns(), " ") }

func (c Change) columns() []string {
	verb := "install"
	var why []string
	if c.Replaces != "" {
		verb, why = "upgrade", []string{"replaces " + c.Replaces}
	}
	var dependents []string
	for _, d := range c.RequiredBy {
		dependents = append(dependents, d.Bundle)
	}
	switch dependents = slices.Compact(dependents); {
	case len(dependents) == 1:
		why = append(why, dependents[0]+" requires "+c.RequiredBy[0].Requirement)
	case len(dependents) > 1:
		const most = 3
		why = append(why, "required by "+wording.Few(dependents, most))
	}
	columns := []string{verb, c.Bundle, "from " + c.Catalog.String() + ", channel " + c.Channel}
	if len(why) > 0 {
		columns = append(columns, "("+strings.Join(why, "; ")+")")
	}
	for i, column := range columns {
		columns[i] = printable.Line(column)
	}
	return columns
}

func changesText(changes []Change) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, c := range changes {
		fmt.Fprintln(table, strings.Join(c.columns(), "\t"))
	}
	_ = table.Flush() // a Builder never fails
	return out.String()
}

func (c Conflict) remediesText(paint style.Painter) string {
	var out strings.Builder
	for i, fix := range c.Fixes {
		label := paint.Good("Fix:") + " "
		if i > 0 {
			label = paint.Good("Or:") + "  "
		}
		out.WriteString(label + printable.Line(fix.Message) + "\n")
		for _, e := range fix.Edits {
			out.WriteString("     " + paint.Faint(printable.Line(e.Command)) + "\n")
		}
	}
	if c.Hint != "" {
		out.WriteString(paint.Caution("Hint:") + " " + printable.Line(c.Hint) + "\n")
	}
	return out.String()
}

// statesText leaves out the Subscriptions that a tree or the error has told of.
func (r *Result) statesText(paint style.Painter) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, s := range r.Subscriptions {
		told := slices.ContainsFunc(r.Conflicts, func(c Conflict) bool { return slices.Contains(c.Subscriptions, s.Name) })
		if told || s.Message == r.Error {
			continue
		}
		// Every colour has codes of one length, so the columns still line up.
		color := paint.Good
		switch s.State {
		case Failed:
			color = paint.Bad
		case HeldBack, NoPath, Blocked:
			color = paint.Caution
		default:
		}
		fmt.Fprintf(table, "Subscription %s\t%s\t%s\n", printable.Line(s.Name), color(printable.Line(string(s.State))), printable.Line(s.Message))
	}
	_ = table.Flush() // a Builder never fails
	return out.String()
}

func (r *Result) warningsText(paint style.Painter) string {
	var out strings.Builder
	for _, w := range r.Warnings {
		if w.Kind != WarnUnreadableCatalog || r.Error == "" {
			out.WriteString(paint.Caution("Warning:") + " " + printable.Line(w.Message) + "\n")
		}
	}
	return out.String()
}
