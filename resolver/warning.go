package resolver

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/printable"
)

// longestWarning bounds what a catalog's text can add to a result.
const longestWarning = 2000

// warnings collects warnings, each once, in the order of their first mention.
type warnings struct {
	list []Warning
	seen map[Warning]bool
}

func (ws *warnings) add(w Warning, message string) {
	w.Message = printable.Clip(printable.Line(message), longestWarning)
	if ws.seen == nil {
		ws.seen = map[Warning]bool{}
	}
	if !ws.seen[w] {
		ws.seen[w] = true
		ws.list = append(ws.list, w)
	}
}

// warnings returns those that hold whatever is chosen.
func (s *setting) warnings() []Warning {
	var ws warnings
	if !s.hasGroup {
		ws.add(Warning{Kind: WarnNoOperatorGroup}, "namespace "+s.name+" has no OperatorGroup; OLM installs nothing until it has one")
	}
	if s.modeUnknown {
		ws.add(Warning{Kind: WarnPolicyNotApplied}, "install modes were not checked, because the target namespaces of the OperatorGroup are not known")
	}
	for _, status := range s.stale {
		ws.add(Warning{Kind: WarnStaleCatalog, Catalog: status.Key}, status.Err.Error()+"; its last good content was used")
	}
	if len(s.unreadable) == 0 {
		s.warnOfUnknownPackages(&ws)
	}
	if s.isolate {
		unreadable := slices.DeleteFunc(slices.Clone(s.catalogs), func(c constraints.Catalog) bool { return c.Content != nil })
		for i, c := range unreadable {
			ws.add(Warning{Kind: WarnUnreadableCatalog, Catalog: c.Key}, s.unreadable[i].Error())
		}
	}
	return ws.list
}

func (s *setting) warnOfUnknownPackages(ws *warnings) {
	check := func(policy string, packages []string) {
		for _, name := range slices.Sorted(slices.Values(packages)) {
			if !slices.ContainsFunc(s.catalogs, func(c constraints.Catalog) bool { return c.Content.Package(name) != nil }) {
				ws.add(Warning{Kind: WarnUnknownPackage, Package: name}, "package "+name+" is "+policy+", but no visible catalog has it; check its spelling")
			}
		}
	}
	if len(s.policy.Pin)+len(s.policy.Deny)+len(s.policy.Prefer) > 0 {
		check("pinned", slices.Collect(maps.Keys(s.policy.Pin)))
		check("denied", s.policy.Deny)
		check("preferred", s.policy.Prefer)
	}
}

// warn adds the warnings that depend on what was chosen.
func (r *Result) warn(ctx context.Context, ns namespace, a attempt) error {
	flaws, err := a.problem.Flaws(ctx, a.solution)
	if err != nil {
		return err
	}
	ws := warnings{list: r.Warnings}
	for _, flaw := range flaws {
		if !r.conflictTells(flaw) {
			ws.addFlaw(flaw)
		}
	}
	for _, c := range r.Conflicts {
		ws.addMissingProviders(ns.setting, c.Facts)
	}
	for _, s := range r.Subscriptions {
		ws.addMissingProviders(ns.setting, s.PassedOver)
	}
	for _, c := range ns.csvs {
		if c.standing == waiting && !slices.ContainsFunc(r.Subscriptions, func(s SubscriptionState) bool { return s.Installed == c.Name }) {
			ws.add(Warning{Kind: WarnUnmetRequirement, Bundle: c.Name}, c.Name+" has a requirement that waits for an unreadable catalog")
		}
	}
	for i, state := range r.Subscriptions {
		s := &ns.subscriptions[i]
		if pkg := ns.packageIn(s.Catalog, s.Package); pkg != nil && state.State != Install && state.State != Upgrade {
			channel := pkg.Channel(s.Channel)
			if s.Channel == "" {
				channel = homeChannel(pkg.Channels, state.Installed)
			}
			ws.addDeprecations(s.Catalog, pkg, channel, pkg.Bundle(state.Installed))
		}
	}
	for _, c := range r.Changes {
		ws.addDeprecations(c.Catalog, c.Entry.Channel.Package, c.Entry.Channel, c.Entry.Bundle)
		ws.addUnchecked(c, &ns.policy)
	}
	r.Warnings = ws.list
	return nil
}

// conflictTells reports whether a conflict already gives a broken channel as its cause.
func (r *Result) conflictTells(flaw constraints.Flaw) bool {
	return flaw.Channel != nil && flaw.Channel.Head == nil && slices.ContainsFunc(r.Conflicts, func(c Conflict) bool {
		f := &c.Facts[0]
		return f.Kind == constraints.ChannelOffersNothing && f.Catalog == flaw.Catalog && f.Package == flaw.Channel.Package.Name && f.Channel == flaw.Channel.Name
	})
}

func (ws *warnings) addFlaw(flaw constraints.Flaw) {
	w := Warning{Catalog: flaw.Catalog, Bundle: flaw.Bundle}
	if flaw.Channel == nil {
		w.Kind = WarnInvalidCSV
		ws.add(w, "part of the installed "+flaw.Bundle+" is ignored: "+flaw.Message)
		return
	}
	w.Package = flaw.Channel.Package.Name
	if flaw.Refused {
		w.Kind = WarnInvalidBundle
		ws.add(w, "bundle "+flaw.Bundle+" in catalog "+flaw.Catalog.String()+" is refused: "+flaw.Message)
		return
	}
	w.Channel = flaw.Channel.Name
	where := "channel " + w.Channel + " of package " + w.Package + " in catalog " + flaw.Catalog.String()
	switch {
	case flaw.Channel.Head == nil:
		w.Kind = WarnBrokenChannel
		ws.add(w, where+" offers nothing, because "+flaw.Message)
	case flaw.Kind == entity.MissingBundle:
		w.Kind = WarnMissingBundle
		ws.add(w, "in "+where+", "+flaw.Message)
	default:
		w.Kind = WarnBadRange
		ws.add(w, "in "+where+", "+flaw.Message)
	}
}

// addMissingProviders warns of entries with no bundle in the packages that facts
// look to for a provider, since one of those might have done.
func (ws *warnings) addMissingProviders(s *setting, facts []constraints.Fact) {
	var packages []string
	for i := range facts {
		if f := &facts[i]; f.Kind == constraints.Requires {
			packages = append(packages, f.Requirements[0].Package)
			for _, provider := range f.Providers {
				packages = append(packages, provider.Package)
			}
		}
	}
	for _, name := range packages {
		for _, c := range s.catalogs {
			if pkg := s.packageIn(c.Key, name); pkg != nil {
				ws.addMissingBundles(c.Key, pkg)
			}
		}
	}
}

func (ws *warnings) addMissingBundles(catalog entity.CatalogKey, pkg *entity.Package) {
	for _, channel := range pkg.Channels {
		for _, defect := range channel.Defects {
			if defect.Kind == entity.MissingBundle && channel.Head != nil {
				ws.addFlaw(constraints.Flaw{Defect: defect, Catalog: catalog, Channel: channel})
			}
		}
	}
}

// addDeprecations takes a channel and a bundle that may be nil.
func (ws *warnings) addDeprecations(catalog entity.CatalogKey, pkg *entity.Package, channel *entity.Channel, bundle *entity.Bundle) {
	w := Warning{Kind: WarnDeprecated, Catalog: catalog, Package: pkg.Name}
	if pkg.Deprecation != "" {
		ws.add(w, "package "+pkg.Name+" is deprecated: "+pkg.Deprecation)
	}
	if channel != nil && channel.Deprecation != "" {
		w.Channel = channel.Name
		ws.add(w, "channel "+channel.Name+" of package "+pkg.Name+" is deprecated: "+channel.Deprecation)
	}
	if bundle != nil && bundle.Deprecation != "" {
		w.Channel, w.Bundle = "", bundle.Name
		ws.add(w, "bundle "+bundle.Name+" is deprecated: "+bundle.Deprecation)
	}
}

// addUnchecked warns of a change that passed a policy only for want of data.
func (ws *warnings) addUnchecked(c Change, policy *constraints.Policy) {
	var needMetadata []string
	if policy.KubeVersion != nil {
		needMetadata = append(needMetadata, "minKubeVersion")
	}
	if len(policy.InstallModes) > 0 {
		needMetadata = append(needMetadata, "install modes")
	}
	if len(needMetadata) == 0 && policy.OpenShiftVersion == nil {
		return
	}
	w := Warning{Kind: WarnPolicyNotApplied, Catalog: c.Catalog, Package: c.Package, Bundle: c.Bundle}
	platform, err := c.Entry.Bundle.Platform()
	if err != nil {
		ws.add(w, "a limit of "+c.Bundle+" could not be checked: "+err.Error())
	}
	if platform.MetadataUnknown && len(needMetadata) > 0 {
		ws.add(w, "the policy could not be applied to "+c.Bundle+": catalog "+c.Catalog.String()+" does not carry its "+strings.Join(needMetadata, " or "))
	}
}
