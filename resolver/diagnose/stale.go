package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/olmrules"
)

// resyncGrace is the longest that OLM takes to look at a namespace again when
// nothing wakes it: 15 minutes and up to a fifth more.
const resyncGrace = 18 * time.Minute

func findStaleFailure(ns *namespace) *draft {
	source, unpacking := ns.unpackCondition()
	if ns.failure == nil && unpacking == nil || ns.halted() || ns.isChanged() {
		return nil
	}
	d := newDraft(ns.ref(), "Namespace %s still reports a failure whose cause has gone.", ns.name)
	d.halts(ns)
	d.grace = &grace{limit: staleGrace, state: "has a condition that OLM is about to clear"}
	if f := ns.failure; f != nil {
		d.because("%s", cmp.Or(ns.causeGone(), "nothing that was collected shows the cause any more"))
		f.cite(d)
		d.grace.since = ns.staleSince()
		if ns.isLeftByUpgrade() {
			// OLM writes this during every upgrade, and the end of an upgrade does not wake it.
			d.grace.limit, d.grace.state = resyncGrace, "has a ResolutionFailed from a finished upgrade, which OLM clears at its next resync"
			d.fixesShortenWait = true
		}
	} else {
		d.because("No bundle is left to unpack")
		d.cite(refOf(source), joined(string(unpacking.Type), unpacking.Message))
		d.grace.since = source.Status.LastUpdated.Time
	}
	d.because("OLM does not look again until something wakes it")

	fix := newFix(Safe, "annotate a Subscription, so that OLM resolves the namespace again", ns.wake())
	fix.Proved = ns.resolution().complete && ns.resolution().resolves()
	d.suggest(fix)
	return d
}

// causeGone says why OLM's ResolutionFailed no longer holds, or returns "" if it may still hold.
func (ns *namespace) causeGone() string {
	f := ns.failure
	if f == nil {
		return ""
	}
	for _, b := range f.blames {
		if ns.isGone(b.catalog) {
			return fmt.Sprintf("it blames catalog %s, which has been deleted", b.catalog)
		}
		if b.isAboutConnection() && isReady(ns.source(b.catalog)) {
			return fmt.Sprintf("it blames the connection to catalog %s, which is READY again", b.catalog)
		}
		if !ns.visibility.Sees(b.catalog.Namespace) && ns.visibility.ExcludesGlobal {
			return fmt.Sprintf("it blames catalog %s, which the namespace no longer sees", b.catalog)
		}
	}
	return cmp.Or(ns.blamedObjectGone(f), ns.blamedSpecChanged(f.notFound), ns.resolvesNow(f))
}

// blamedObjectGone says which object in OLM's message is gone or linked by now, or returns "".
func (ns *namespace) blamedObjectGone(f *failure) string {
	for _, name := range f.subscriptions {
		if named(ns.subscriptions, name) == nil && ns.collected(kindSubscription) {
			return "it blames Subscription " + name + ", which has been deleted"
		}
	}
	for _, name := range f.installed {
		if !ns.chains.Exists(name) && ns.collected(kindCSV) {
			return "it blames CSV " + name + ", which is gone"
		}
	}
	for _, name := range f.unlinked {
		if subs := ns.linkedBy[name]; len(subs) > 0 {
			return "it blames CSV " + name + ", which Subscription " + subs[0].Name + " now links"
		}
	}
	if f.installedError != "" && ns.collected(kindCSV) && !slices.ContainsFunc(ns.csvs, ns.breaksResolver) {
		return "it blames the installed CSVs, of which none is at fault any more"
	}
	return ""
}

// blamedSpecChanged says how a Subscription no longer asks for what OLM did not find.
func (ns *namespace) blamedSpecChanged(missing *notFound) string {
	if missing == nil || named(ns.subscriptions, missing.subscription) == nil {
		return ""
	}
	sub := named(ns.subscriptions, missing.subscription)
	differs := func(blamed, present string) bool { return blamed != "" && blamed != present }
	catalog := olmrules.SubscribedCatalog(sub)
	if differs(missing.catalog.Name, catalog.Name) || differs(missing.catalog.Namespace, catalog.Namespace) || differs(missing.pkg, sub.Spec.Package) ||
		differs(missing.channel, sub.Spec.Channel) || differs(missing.startingCSV, sub.Spec.StartingCSV) {
		return "it blames a setting that Subscription " + sub.Name + " no longer has"
	}
	source := ns.source(catalog)
	if _, connected := connection(source); missing.catalog != (entity.CatalogKey{}) && isReady(source) && !connected.Before(ns.failure.since) {
		return fmt.Sprintf("it blames the lack of catalog %s, which is READY now", catalog)
	}
	return ""
}

// resolvesNow returns a sentence saying that the namespace now resolves. It returns
// "" if it does not, or if the input lacks something that OLM's message is about.
func (ns *namespace) resolvesNow(f *failure) string {
	r := ns.resolution()
	blind := !ns.collected(kindCSV) && (len(f.installed) > 0 || !r.complete)
	if !r.resolves() || blind || len(f.blames) > 0 || ns.hasBrokenChannel(f) {
		return ""
	}
	return "the namespace resolves with the catalogs as they are now"
}

// hasBrokenChannel reports whether the channel that OLM's message calls broken still
// is. Our resolver only avoids such a channel, where OLM fails the whole namespace.
func (ns *namespace) hasBrokenChannel(f *failure) bool {
	m := brokenChannel.FindStringSubmatch(f.message)
	return m != nil && slices.ContainsFunc(ns.visibleCatalogs(), func(key entity.CatalogKey) bool {
		content := ns.content(key)
		if content == nil || content.Package(m[2]) == nil {
			return content == nil
		}
		channel := content.Package(m[2]).Channel(m[1])
		return channel != nil && len(channel.Defects) > 0
	})
}

// staleSince returns the latest time at which the failure's cause may have gone.
func (ns *namespace) staleSince() time.Time {
	f := ns.failure
	since := f.since
	for _, b := range f.blames {
		_, connected := connection(ns.source(b.catalog))
		since = latest(since, connected)
	}
	if f.notFound != nil {
		_, connected := connection(ns.source(f.notFound.catalog))
		since = latest(since, connected)
	}
	for _, csv := range ns.csvs {
		if f.mentions(csv.Name) {
			since = latest(since, timeOf(csv.Status.LastTransitionTime))
		}
	}
	return since
}

// isLeftByUpgrade reports whether the failure is the conflict between a CSV that has succeeded and the one that it replaced.
func (ns *namespace) isLeftByUpgrade() bool {
	return slices.ContainsFunc(ns.csvs, func(csv *v1alpha1.ClusterServiceVersion) bool {
		return csv.Status.Phase == v1alpha1.CSVPhaseSucceeded && slices.Contains(ns.failure.unlinked, csv.Spec.Replaces)
	})
}
