package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/internal/kubectl"
	"github.com/opsolve/opsolve/internal/olmrules"
)

var (
	requiresAPI     = regexp.MustCompile(`bundle (\S+) requires an operator providing an API with group: ([^,\s]*), version: ([^,\s]*), kind: ([^,\s]*)`)
	requiresPackage = regexp.MustCompile(`bundle (\S+) requires an operator with package: (\S+) and with version in range: ([^,]*)`)
	requiresOther   = regexp.MustCompile(`bundle (\S+) requires an operator ([^,]*)`)
	sameAPI         = regexp.MustCompile(`provide (\S+ \([^)]*\))`)
	samePackage     = regexp.MustCompile(`originate from package ([^,\s]+)`)
	withdrawnBundle = regexp.MustCompile(`bundle (\S+) is deprecated`)
	brokenChannel   = regexp.MustCompile(`in channel "([^"]*)" of package "([^"]*)"`)
)

// reportedConflict puts OLM's ResolutionFailed into plain words. It returns nil if
// the failure is stale, is a catalog's, or follows from an earlier finding.
func (ns *namespace) reportedConflict(f *failure) *draft {
	names := f.subscriptions
	broken := brokenChannel.FindStringSubmatch(f.message)
	if broken != nil {
		names = namesOf(filtered(ns.subscriptions, func(sub *v1alpha1.Subscription) bool { return sub.Spec.Package == broken[2] }))
	}
	catalogFails := slices.ContainsFunc(ns.subscriptions, func(sub *v1alpha1.Subscription) bool {
		return slices.Contains(names, sub.Name) && ns.explained[catalogRef(olmrules.SubscribedCatalog(sub))]
	})
	unspecific := len(names)+len(f.unlinked) == 0
	if len(f.blames) > 0 || unspecific && ns.halted() || f.notFound != nil && catalogFails || ns.isChanged() ||
		ns.isConflictExplained(names, f.unlinked, f.requirers) || ns.causeGone() != "" {
		return nil
	}

	sub := ns.culprit(names)
	d := ns.newConflictDraft(sub, f.unlinked)
	f.cite(d)
	switch {
	case f.notFound != nil && sub != nil:
		ns.explainNotFound(d, sub, f.notFound)
	case broken != nil:
		d.because("Channel %s of package %s is broken in its catalog: %s", broken[1], broken[2], f.message)
		d.suggest(advice(`ask the catalog's author to mend the channel, or switch to another; "opsolve check" shows what is wrong`))
	case unspecific:
		d.because("OLM says: %s", f.message)
		d.allow(f.since, "has a ResolutionFailed that may pass")
		d.suggest(newFix(Safe, "mend what the message names, unless the error was a passing one; then make OLM look again", ns.wake()))
	default:
		ns.explainConstraints(d, f)
	}
	if sub != nil && !ns.hasInstalled(sub) && !isManifest(sub) {
		d.suggest(newFix(Safe, "give up on "+sub.Spec.Package+": delete Subscription "+sub.Name+", which has installed nothing", remove(sub), ns.wake(sub)))
	}
	return d
}

// isChanged reports whether Input.Apply changes something that OLM resolves the
// namespace from. Applying it wakes OLM, so OLM's present failure no longer counts.
func (ns *namespace) isChanged() bool {
	refs := slices.Concat(refsOf(ns.subscriptions), refsOf(ns.groups), mapped(ns.visibleCatalogs(), catalogRef))
	return len(ns.changed) > 0 && slices.ContainsFunc(refs, func(ref Ref) bool { return ns.changed[ref] })
}

func (ns *namespace) explainNotFound(d *draft, sub *v1alpha1.Subscription, missing *notFound) {
	catalog := olmrules.SubscribedCatalog(sub)
	list := kubectl.Line("-n", ns.name, "get", "packagemanifests", "--selector=catalog="+catalog.Name,
		"-o", "custom-columns=PACKAGE:.metadata.name,CHANNELS:.status.channels[*].name")
	switch {
	case missing.startingCSV != "":
		d.because("Its startingCSV %s is not in channel %s of catalog %s", missing.startingCSV, sub.Spec.Channel, catalog)
		d.suggest(newFix(Safe, "clear spec.startingCSV, so that OLM installs the head of the channel", patchSpec(sub, fields{"startingCSV": nil})))
	case missing.channel != "":
		d.because("Package %s has no channel %s in catalog %s", missing.pkg, missing.channel, catalog)
		d.suggest(newFix(Safe, "set spec.channel to a channel that exists; the command only lists them", byHand(sub, "spec", "channel")).inspecting(list))
	case missing.pkg != "":
		d.because("Catalog %s has no package %s, which is its spec.name", catalog, missing.pkg)
		d.suggest(newFix(Safe, "set spec.name to a package of the catalog, or spec.source to a catalog that has this one; the command only lists the packages", byHand(sub, "spec", "name")).inspecting(list))
	default:
		d.because("Catalog %s exists, but OLM finds no operator in it", catalog)
		d.suggest(advice("point the CatalogSource at an image that has content, or set spec.source to another catalog"))
	}
}

// explainConstraints words a message that lists constraints. OLM gives them in no useful order.
func (ns *namespace) explainConstraints(d *draft, f *failure) {
	remedy := "change the channel of one of the Subscriptions, or remove one of the operators"
	if requirement := describeRequirement(f.message); requirement != "" {
		d.because("The bundle %s", requirement)
		remedy = "add a catalog that offers what is required, or switch to a channel whose bundles do not need it"
	}
	api, pkg, withdrawn := sameAPI.FindStringSubmatch(f.message), samePackage.FindStringSubmatch(f.message), withdrawnBundle.FindStringSubmatch(f.message)
	switch {
	case api != nil:
		d.because("Two operators would provide the API %s, and a namespace allows one", api[1])
		remedy = "keep only one provider of " + api[1] + " in the namespace"
	case pkg != nil:
		d.because("That takes two releases of package %s, and a namespace allows one", pkg[1])
		remedy = "move the Subscriptions to channels that agree on one release of " + pkg[1]
	case withdrawn != nil:
		d.because("The catalog has withdrawn %s", withdrawn[1])
		remedy = "switch to a channel, or a startingCSV, that is not withdrawn"
	case len(f.requirers) > 0:
		d.because("No catalog that the namespace sees offers that")
	default:
		d.because("OLM says: %s", strings.TrimPrefix(f.message, "constraints not satisfiable: "))
	}
	if len(f.unlinked) > 0 {
		d.because("The installed %s has no Subscription, so OLM must keep it", few(f.unlinked))
	}
	d.suggest(advice("%s; with the catalogs, diagnosis can prove a fix", remedy))
}

// describeRequirement returns a requirement that OLM's message quotes, as in "a.v1 requires package b >=2.0.0", or "".
func describeRequirement(message string) string {
	if m := requiresAPI.FindStringSubmatch(message); m != nil {
		return fmt.Sprintf("%s requires the API %s (%s/%s)", m[1], m[4], m[2], m[3])
	}
	if m := requiresPackage.FindStringSubmatch(message); m != nil {
		return fmt.Sprintf("%s requires package %s %s", m[1], m[2], m[3])
	}
	if m := requiresOther.FindStringSubmatch(message); m != nil {
		return fmt.Sprintf("%s requires an operator %s", m[1], m[2])
	}
	return ""
}
