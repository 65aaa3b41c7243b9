package resolver

import (
	"slices"

	"github.com/opsolve/opsolve/constraints"
)

// parties are the objects that make a conflict's demands.
type parties struct {
	subscriptions []string // by name
	csvs          []string
}

func partiesTo(conflicts ...[]constraints.Fact) parties {
	var p parties
	for _, facts := range conflicts {
		for i := range facts {
			switch f := &facts[i]; {
			case f.Subscription != "":
				p.subscriptions = append(p.subscriptions, f.Subscription)
			case f.Kind == constraints.UnlinkedCSV || f.Kind == constraints.IsolatedCSV:
				p.csvs = append(p.csvs, f.CSV)
			}
		}
	}
	slices.Sort(p.subscriptions)
	return p
}

// with gives a new standing to those of p that are active. A Subscription that
// is isolated takes its CSV with it.
func (ns namespace) with(p parties, to standing, cause string) namespace {
	if len(p.subscriptions)+len(p.csvs) == 0 {
		return ns
	}
	ns = ns.clone()
	csvs := slices.Clone(p.csvs)
	var l links
	if to > aside {
		l = ns.link()
	}
	for i := range ns.subscriptions {
		s := &ns.subscriptions[i]
		if _, named := slices.BinarySearch(p.subscriptions, s.Name); named && s.standing == active {
			s.standing, s.cause = to, cause
			if to > aside {
				csvs = append(csvs, l.installedName(i))
			}
		}
	}
	for _, name := range csvs {
		if i := ns.csvIndex(name); i >= 0 && (ns.csvs[i].standing == active || to == aside) {
			ns.csvs[i].standing = to
		}
	}
	return ns
}

// apply returns the namespace as it would be after edits.
// An edit of an object that is gone does nothing.
func (ns namespace) apply(edits []Edit) namespace {
	ns = ns.clone()
	for _, e := range edits {
		if e.Kind == DeleteCSV {
			ns.csvs = slices.DeleteFunc(ns.csvs, func(c csv) bool { return c.Name == e.Name })
			continue
		}
		s := ns.subscription(e.Name)
		if s == nil {
			continue
		}
		s.edited = append(slices.Clip(s.edited), e.Kind)
		switch e.Kind {
		case LinkCSV:
			s.currentCSV, s.installedCSV = e.Value, e.Value
		case SetChannel:
			s.Channel = e.Value
		case SetSource:
			_ = s.Catalog.UnmarshalText([]byte(e.Value)) // the value is a key's own text
		case SetStartingCSV:
			s.StartingCSV = e.Value
		default:
			ns.subscriptions = slices.DeleteFunc(ns.subscriptions, func(s subscription) bool { return s.Name == e.Name })
		}
	}
	return ns
}
