package wording

import (
	"fmt"
	"strings"

	"github.com/opsolve/opsolve/constraints"
)

// maxNames is how many objects a message lists before it counts the rest.
const maxNames = 6

// List joins items as in "a, b and c". If others is not 0 it ends "and 4 more".
func List(items []string, others int, conjunction string) string {
	if others > 0 {
		return fmt.Sprintf("%s %s %d more", strings.Join(items, ", "), conjunction, others)
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}

// Few is [List] with "and", for at most limit of items.
func Few(items []string, limit int) string {
	shown := min(len(items), limit)
	return List(items[:shown], len(items)-shown, "and")
}

// Count returns "1 change" or "2 changes".
func Count(n int, noun string) string {
	return fmt.Sprint(n, " ", plural(n, noun))
}

// Subscriptions returns "Subscription a" or "Subscriptions a and b".
func Subscriptions(names []string) string {
	return plural(len(names), "Subscription") + " " + Few(names, maxNames)
}

func plural(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

// releases returns "oak 1.0.0 to 2.0.0 or the installed oak.v0.9.0".
func releases(pkg string, versions []string, csv, conjunction string) string {
	switch {
	case csv == "":
		return pkg + " " + List(versions, 0, conjunction)
	case len(versions) == 0:
		return "the installed " + csv
	default:
		return pkg + " " + strings.Join(versions, ", ") + " " + conjunction + " the installed " + csv
	}
}

// providers lists the candidates for a requirement, or the operators that share an API.
func providers(f *constraints.Fact, conjunction string) string {
	names := make([]string, len(f.Providers))
	for i, p := range f.Providers {
		if names[i] = releases(p.Package, p.Versions, p.CSV, conjunction); len(names) > 1 && len(p.Versions) > 1 {
			names[i] = p.Package + " (" + strings.Join(p.Versions, ", ") + ")" // a list within a list
		}
	}
	return List(names, f.OtherProviders, conjunction)
}

// subject returns the releases that a fact is about, and the form of a verb that agrees with them.
func subject(f *constraints.Fact, singular, plural string) string {
	verb := plural
	if len(f.Versions) == 0 || len(f.Versions) == 1 && f.CSV == "" && !strings.Contains(f.Versions[0], " to ") {
		verb = singular
	}
	return releases(f.Package, f.Versions, f.CSV, "and") + " " + verb
}
