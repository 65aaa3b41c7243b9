package remedy

import (
	"cmp"
	"slices"

	"github.com/opsolve/opsolve/resolver/internal/state"
)

// deletions returns the candidate fixes that delete one of a conflict's objects.
// Those that stop no wanted operator come first.
func deletions(ns state.Namespace, involved state.Names) [][]state.Edit {
	links := ns.Links()
	var (
		rerun      [][]state.Edit // the new CSV of a stuck upgrade
		leftover   [][]state.Edit // an unlinked CSV of a package that the conflict subscribes to
		giveUp     [][]state.Edit // a Subscription that has installed nothing
		freeze     [][]state.Edit // a Subscription, but not its CSV
		unrelated  [][]state.Edit // any other unlinked CSV
		reinstall  [][]state.Edit // a linked CSV, but not its Subscription
		uninstall  [][]state.Edit // a Subscription and its CSV
		oldRelease [][]state.Edit // the old CSV of a stuck upgrade, which may be all that still runs
	)
	for _, i := range oldestFirst(ns, involved.CSVs) {
		name := ns.CSVs[i].Name
		edits := []state.Edit{deleteCSV(name)}
		upgrade, stuck := ns.UpgradeOf(name)
		if stuck {
			rerun = append(rerun, rerunEdits(ns, links, upgrade))
		}
		subscribed := slices.ContainsFunc(involved.Subscriptions, func(sub string) bool {
			j := ns.SubscriptionIndex(sub)
			return j >= 0 && belongsTo(ns, &links.CSVs[i], ns.Subscriptions[j].Subscription)
		})
		switch {
		case stuck && name != upgrade.New().Name:
			oldRelease = append(oldRelease, edits)
		case subscribed:
			leftover = append(leftover, edits)
		default:
			unrelated = append(unrelated, edits)
		}
	}
	for _, name := range involved.Subscriptions {
		i := ns.SubscriptionIndex(name)
		if i < 0 {
			continue
		}
		if csv := links.Installed(i); csv == "" {
			giveUp = append(giveUp, []state.Edit{deleteSubscription(name)})
		} else {
			freeze = append(freeze, []state.Edit{deleteSubscription(name)})
			reinstall = append(reinstall, []state.Edit{deleteCSV(csv)})
			uninstall = append(uninstall, []state.Edit{deleteSubscription(name), deleteCSV(csv)})
		}
	}
	return slices.Concat(rerun, leftover, giveUp, freeze, unrelated, reinstall, uninstall, oldRelease)
}

func deleteCSV(name string) state.Edit { return state.Edit{Kind: state.DeleteCSV, Name: name} }

func deleteSubscription(name string) state.Edit {
	return state.Edit{Kind: state.DeleteSubscription, Name: name}
}

// oldestFirst returns the indexes of those named CSVs that exist. The oldest is the likeliest to be stale.
func oldestFirst(ns state.Namespace, names []string) []int {
	var indexes []int
	for _, name := range names {
		if i := ns.CSVIndex(name); i >= 0 {
			indexes = append(indexes, i)
		}
	}
	slices.SortFunc(indexes, func(a, b int) int {
		return cmp.Or(ns.CSVs[a].Spec.Version.Compare(ns.CSVs[b].Spec.Version.Version), cmp.Compare(a, b))
	})
	return indexes
}

// rerunEdits returns the edits that take an upgrade back to its start, so that OLM
// plans it again: delete the newer CSVs, and then link the old one. The link comes
// last, because that write is what makes OLM resolve again.
func rerunEdits(ns state.Namespace, links state.Links, upgrade state.UnfinishedUpgrade) []state.Edit {
	var edits []state.Edit
	for _, csv := range upgrade[:len(upgrade)-1] {
		edits = append(edits, deleteCSV(csv.Name))
	}
	old := upgrade.Old().Name
	for i := range ns.Subscriptions {
		s, installed := &ns.Subscriptions[i], links.Installed(i)
		if slices.Contains(edits, deleteCSV(installed)) || installed == "" && belongsTo(ns, &links.CSVs[ns.CSVIndex(old)], s.Subscription) {
			edits = append(edits, state.Edit{Kind: state.LinkCSV, Name: s.Name, Value: old})
		}
	}
	return edits
}

// deleteAll returns the edits that delete the named objects, and the CSVs of the named Subscriptions.
func deleteAll(ns state.Namespace, objects state.Names) []state.Edit {
	var edits []state.Edit
	links, csvs := ns.Links(), slices.Clone(objects.CSVs)
	for _, name := range objects.Subscriptions {
		if i := ns.SubscriptionIndex(name); i >= 0 {
			edits = append(edits, deleteSubscription(name))
			if csv := links.Installed(i); csv != "" && !slices.Contains(csvs, csv) {
				csvs = append(csvs, csv)
			}
		}
	}
	for _, name := range csvs {
		edits = append(edits, deleteCSV(name))
	}
	return edits
}
