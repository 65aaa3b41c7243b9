package wording

import (
	"slices"

	"github.com/opsolve/opsolve/constraints"
	"github.com/opsolve/opsolve/internal/printable"
)

// Hint suggests a remedy outside the namespace's Subscriptions and CSVs, for
// the last of facts that has one. It returns "" if none has.
func Hint(facts []constraints.Fact) string {
	for i := range slices.Backward(facts) {
		if hint := hintFor(&facts[i], facts); hint != "" {
			return printable.Line(hint)
		}
	}
	return ""
}

func hintFor(f *constraints.Fact, all []constraints.Fact) string {
	switch f.Kind {
	case constraints.Requires:
		if len(f.Providers) == 0 {
			return "add a catalog that offers " + brief.required(f)
		}
	case constraints.UnlinkedCSV:
		if f.ReplacedBy != "" {
			return "find out from its status why " + f.ReplacedBy + " has not succeeded; once it does, " + f.CSV + " goes by itself"
		}
		subscribed := slices.ContainsFunc(all, func(other constraints.Fact) bool { return other.Subscription != "" && other.Package == f.Package })
		if !subscribed && f.Package != "" {
			return "give " + f.CSV + " a Subscription that links to it, so that it can upgrade"
		}
	case constraints.CatalogNotFound:
		return "create the CatalogSource " + f.Catalog.String()
	case constraints.CatalogExcluded:
		return "remove that annotation from the OperatorGroup"
	case constraints.PackageNotFound:
		if len(f.Available) > 0 && len(f.Elsewhere) == 0 {
			return "correct the Subscription's spec.name"
		}
	case constraints.ChannelOffersNothing, constraints.InvalidBundle:
		return "ask the catalog's author to mend package " + f.Package
	case constraints.Pinned, constraints.Denied:
		return "relax the policy on package " + f.Package
	case constraints.KubeVersion:
		return "upgrade the cluster to Kubernetes " + f.Limit
	case constraints.InstallMode:
		return "use a namespace whose OperatorGroup has a mode that " + f.Package + " supports"
	default:
	}
	return ""
}
