// Package wording puts facts into words. It decides nothing.
package wording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/printable"
)

// A voice is how much a sentence says.
type voice struct {
	quote  int  // the most bytes of one quotation
	nearby int  // the most alternatives listed
	asides bool // whether to name the providers of a requirement
}

var (
	full  = voice{quote: 2000, nearby: 8, asides: true}
	brief = voice{quote: 160, nearby: 3}
)

// Describe fills in the message of each fact.
func Describe(facts []constraints.Fact) {
	for i := range facts {
		facts[i].Message = full.sentence(&facts[i])
	}
}

func (v voice) sentence(f *constraints.Fact) string { return printable.Line(v.words(f)) }

func (v voice) words(f *constraints.Fact) string {
	switch f.Kind {
	case constraints.Subscribed:
		return subscribed(f)
	case constraints.ChosenFirst:
		return "Subscription " + f.Subscription + " chooses first, and takes " + releases(f.Package, f.Versions, f.CSV, "or")
	case constraints.UnlinkedCSV:
		if f.ReplacedBy != "" {
			return f.CSV + " is still installed: its replacement " + f.ReplacedBy + " is " + phase(f.ReplacementPhase)
		}
		return f.CSV + " is installed, and no Subscription links to it"
	case constraints.IsolatedCSV:
		return f.CSV + " stays as it is, because its own resolution failed"
	case constraints.Requires:
		return v.requires(f)
	case constraints.OnePerPackage:
		return "only one operator of package " + f.Package + " can run in a namespace"
	case constraints.OnePerAPI:
		return "only one operator in a namespace can provide API " + f.API.String() + ", but " + providers(f, "and") + " each do"
	case constraints.Withdrawn:
		return subject(f, "is", "are") + " withdrawn (property olm.deprecated), and cannot be chosen"
	case constraints.InvalidBundle:
		return subject(f, "is", "are") + " refused: " + v.clip(f.Reason)
	case constraints.Pinned:
		return subject(f, "is", "are") + " outside the pinned range " + v.clip(f.Value)
	case constraints.Denied:
		return "package " + f.Value + " is denied by policy"
	case constraints.KubeVersion:
		return subject(f, "needs", "need") + " Kubernetes " + f.Limit + " or later, and the cluster's is " + f.Value
	case constraints.OpenShiftVersion:
		return subject(f, "runs", "run") + " on OpenShift up to " + f.Limit + ", and the cluster's is " + f.Value
	case constraints.InstallMode:
		return subject(f, "does", "do") + " not support the OperatorGroup's install mode " + f.Value
	default:
		return "Subscription " + f.Subscription + " " + v.absence(f)
	}
}

func (v voice) clip(quotation string) string { return printable.Clip(quotation, v.quote) }

func phase(name string) string {
	if name == "" {
		return "not started"
	}
	return name
}

func subscribed(f *constraints.Fact) string {
	asks := "channel " + f.Channel
	if f.Channel == "" {
		asks = "any channel"
	}
	if f.StartingCSV != "" {
		asks += ", startingCSV " + f.StartingCSV
	}
	who := "Subscription " + f.Subscription + " (" + asks + ")"
	if len(f.Versions) == 0 {
		return who + " has no upgrade, so it keeps " + f.CSV
	}
	return who + " needs " + releases(f.Package, f.Versions, f.CSV, "or")
}

// absence words the facts in which a Subscription has no option at all.
func (v voice) absence(f *constraints.Fact) string {
	catalog := "catalog " + f.Catalog.String()
	pkg := "package " + f.Package + " in " + catalog
	switch f.Kind {
	case constraints.PackageNotFound:
		text := "asks for package " + f.Package + ", which " + catalog + " does not have"
		if len(f.Elsewhere) > 0 {
			return text + "; it is in " + Few(f.Elsewhere, v.nearby)
		}
		if len(f.Available) > 0 {
			return text + "; did you mean " + List(f.Available[:min(len(f.Available), v.nearby)], 0, "or") + "?"
		}
		return text + "; nor does any other visible catalog"
	case constraints.ChannelNotFound:
		return "asks for channel " + f.Channel + ", which " + pkg + " does not have" + v.available(f, "; it has ", "")
	case constraints.ChannelOffersNothing:
		return "is offered nothing by " + pkg + ", because " + v.clip(f.Reason) + v.available(f, "; it could use channel ", "")
	case constraints.StartingCSVNotFound:
		return v.missingStart(f)
	case constraints.CatalogExcluded:
		return "asks for the global " + catalog + ", which the OperatorGroup hides with its annotation exclude-global-namespace-resolution" + v.catalogs(f)
	case constraints.CatalogNotVisible:
		if f.Catalog.Namespace == "" {
			return "asks for catalog " + f.Catalog.Name + ", but names no sourceNamespace" + v.catalogs(f)
		}
		return "asks for " + catalog + ", but sees only its own namespace and the global ones" + v.catalogs(f)
	default:
		return "asks for " + catalog + ", which does not exist" + v.catalogs(f)
	}
}

func (v voice) missingStart(f *constraints.Fact) string {
	where := "channel " + f.Channel
	if f.Channel == "" {
		where = "package " + f.Package
	}
	text := "asks for startingCSV " + f.StartingCSV
	switch {
	case f.Reason != "":
		text += ", but " + v.clip(f.Reason)
	case len(f.Elsewhere) > 0:
		text += ", which is only in " + plural(len(f.Elsewhere), "channel") + " " + Few(f.Elsewhere, v.nearby)
	default:
		text += ", which catalog " + f.Catalog.String() + " does not have"
	}
	return text + "; " + where + " offers " + List(f.Versions, 0, "and")
}

func (v voice) catalogs(f *constraints.Fact) string {
	if len(f.Elsewhere) > 0 {
		return "; package " + f.Package + " is in " + Few(f.Elsewhere, v.nearby)
	}
	return v.available(f, "; it can see ", "; it can see no catalog")
}

func (v voice) available(f *constraints.Fact, lead, none string) string {
	if len(f.Available) == 0 {
		return none
	}
	shown := min(len(f.Available), v.nearby)
	return lead + List(f.Available[:shown], f.OtherAvailable+len(f.Available)-shown, "and")
}

func (v voice) requires(f *constraints.Fact) string {
	text := subject(f, "requires", "require") + " " + v.required(f)
	switch {
	case len(f.Providers) == 0:
		text += ", which nothing provides" + v.nearMisses(f)
	case len(f.Unmet) > 0:
		text += ", which nothing provides for " + List(f.Unmet, 0, "and") + v.nearMisses(f)
		if v.asides {
			text += "; otherwise met by " + providers(f, "or")
		}
	case v.asides:
		text += ", met by " + providers(f, "or")
	}

	var messages []string
	for _, r := range f.Requirements {
		messages = appendFailureMessages(messages, r)
	}
	if len(messages) > 0 {
		text += `; its author says "` + v.clip(strings.Join(messages, `" and "`)) + `"`
	}
	return text
}

// required quotes the requirements of a fact, which differ only in their range, if at all.
func (v voice) required(f *constraints.Fact) string {
	first := f.Requirements[0]
	var ranges []string
	for _, r := range f.Requirements {
		if text := v.clip(r.Range.String()); !slices.Contains(ranges, text) {
			ranges = append(ranges, text)
		}
	}
	if first.Kind != entity.RequirePackage || len(ranges) == 1 {
		return v.clip(first.String())
	}
	if f.OtherRequirements > 0 {
		ranges = append(ranges, fmt.Sprint(f.OtherRequirements, " more"))
	}
	return "package " + first.Package + " (ranges: " + strings.Join(ranges, ", ") + ")"
}

func (v voice) nearMisses(f *constraints.Fact) string {
	if len(f.NotOffered) > 0 {
		r := f.NotOffered[0]
		return " (" + releases(r.Package, r.Versions, "", "or") + " would, but " + v.clip(r.Reason) + ")"
	}
	if pkg := f.Requirements[0].Package; pkg != "" {
		return v.available(f, " (the catalogs offer "+pkg+" ", " (no visible catalog offers that package") + ")"
	}
	if len(f.Available) > 0 {
		return v.available(f, " (the catalogs have ", "") + ")"
	}
	return ""
}

func appendFailureMessages(messages []string, r *entity.Requirement) []string {
	if r.FailureMessage != "" && !slices.Contains(messages, r.FailureMessage) {
		messages = append(messages, r.FailureMessage)
	}
	for _, part := range r.Parts {
		messages = appendFailureMessages(messages, part)
	}
	return messages
}
