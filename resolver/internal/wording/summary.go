package wording

import (
	"cmp"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/internal/printable"
)

// SummaryBytes is the longest that a summary can be.
const SummaryBytes = 400

const separator = "; "

// Summary tells described facts in at most [SummaryBytes]. It says all that
// fits; as room runs out it gives up detail, then the links in the middle of
// the chain, and keeps the causes and the objects at fault.
func Summary(facts []constraints.Fact) string {
	sentences := make([]string, len(facts))
	for i := range facts {
		sentences[i] = facts[i].Message
	}
	if length(sentences) <= SummaryBytes {
		return strings.Join(sentences, separator)
	}
	for i := range facts {
		sentences[i] = brief.sentence(&facts[i])
	}
	if length(sentences) <= SummaryBytes {
		return strings.Join(sentences, separator)
	}
	return abridge(facts, sentences)
}

func length(sentences []string) int {
	n := len(separator) * (len(sentences) - 1)
	for _, s := range sentences {
		n += len(s)
	}
	return n
}

// The importance of a fact to a summary, the highest first.
const (
	installedObject = iota
	cause
	clash
	link
	request
)

func importance(f *constraints.Fact) int {
	switch f.Kind {
	case constraints.UnlinkedCSV, constraints.IsolatedCSV, constraints.ChosenFirst:
		return installedObject
	case constraints.OnePerPackage, constraints.OnePerAPI:
		return clash
	case constraints.Subscribed:
		return request
	case constraints.Requires:
		if len(f.Providers) > 0 && len(f.Unmet) == 0 {
			return link
		}
	default:
	}
	return cause
}

func abridge(facts []constraints.Fact, sentences []string) string {
	var subscriptions []string
	var order []int
	for i := range facts {
		if importance(&facts[i]) == request {
			subscriptions = append(subscriptions, facts[i].Subscription)
		} else {
			order = append(order, i)
		}
	}
	// Among equals the deepest go first, since they are nearest the cause.
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(importance(&facts[a]), importance(&facts[b])), cmp.Compare(facts[b].Depth, facts[a].Depth))
	})

	var opening string
	if len(subscriptions) > 0 {
		opening = printable.Clip(printable.Line(Subscriptions(subscriptions)), SummaryBytes/3) + " cannot be resolved: "
	}
	const closing = separator + "and 999 more facts"
	room := SummaryBytes - len(opening) - len(closing)

	// The two that matter most are kept even if they must be clipped.
	kept := slices.Clone(order[:min(1, len(order))])
	if len(order) > 1 && importance(&facts[order[1]]) < link {
		kept = append(kept, order[1])
		a, b := &sentences[order[0]], &sentences[order[1]]
		room -= len(separator)
		*a = printable.Clip(*a, max(room/2, room-len(*b)))
		*b = printable.Clip(*b, room-len(*a))
		room -= len(*a) + len(*b)
	} else if len(order) > 0 {
		sentences[order[0]] = printable.Clip(sentences[order[0]], room)
		room -= len(sentences[order[0]])
	}
	for _, i := range order[len(kept):] {
		if need := len(separator) + len(sentences[i]); need <= room {
			kept, room = append(kept, i), room-need
		}
	}

	slices.Sort(kept)
	var told []string
	for _, i := range kept {
		told = append(told, sentences[i])
	}
	if left := len(order) - len(kept); left > 0 {
		told = append(told, "and "+Count(left, "more fact"))
	}
	return printable.Clip(opening+strings.Join(told, separator), SummaryBytes)
}
