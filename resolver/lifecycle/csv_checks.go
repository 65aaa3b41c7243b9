package lifecycle

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// csvReasonInvalid is for faults that leave a CSV with no status at all in OLM.
const csvReasonInvalid v1alpha1.ConditionReason = "InvalidCSV"

func csvFailed(reason v1alpha1.ConditionReason, format string, args ...any) *csvVerdict {
	return &csvVerdict{phase: v1alpha1.CSVPhaseFailed, reason: reason, message: fmt.Sprintf(format, args...)}
}

func csvPending(reason v1alpha1.ConditionReason, format string, args ...any) *csvVerdict {
	return &csvVerdict{phase: v1alpha1.CSVPhasePending, reason: reason, message: fmt.Sprintf(format, args...)}
}

// checkMembership says why csv cannot join the namespace's OperatorGroup.
// Like every check of one thing, it returns nil if there is nothing to say.
func (p *csvPass) checkMembership(csv *v1alpha1.ClusterServiceVersion) *csvVerdict {
	if verdict := p.checkData(csv); verdict != nil {
		return verdict
	}
	if len(p.groups) == 0 {
		return csvFailed(v1alpha1.CSVReasonNoOperatorGroup,
			"csv in namespace with no operatorgroups: want one OperatorGroup in %s, found none", p.Namespace)
	}
	if len(p.groups) > 1 {
		return csvFailed(v1alpha1.CSVReasonTooManyOperatorGroups,
			"csv created in namespace with multiple operatorgroups, can't pick one automatically: want one, found %s", p.groupNames())
	}

	group := p.groups[0]
	targets, err := p.groupTargets(group)
	if errors.Is(err, errGroupTargetsUnchecked) {
		return csvPending(v1alpha1.CSVReasonRequirementsUnknown, "requirements not yet checked: OperatorGroup %s: %v", group.Name, err)
	}
	if err != nil {
		return csvFailed(v1alpha1.CSVReasonNoTargetNamespaces,
			"no targetNamespaces are matched operatorgroups namespace selection: OperatorGroup %s: %v", group.Name, err)
	}

	modes, err := v1alpha1.NewInstallModeSet(csv.Spec.InstallModes)
	if err != nil {
		return csvFailed(v1alpha1.CSVReasonInvalidInstallModes, "%v: want each type once", err)
	}
	if err := modes.Supports(p.Namespace, targets); err != nil {
		var supported []string
		for _, mode := range csv.Spec.InstallModes {
			if mode.Supported {
				supported = append(supported, string(mode.Type))
			}
		}
		return csvFailed(v1alpha1.CSVReasonUnsupportedOperatorGroup, "%v: OperatorGroup %s targets %s, and the CSV supports %s",
			err, group.Name, groupDescribeTargets(targets), csvList(supported))
	}
	return nil
}

// checkData refuses a CSV that does not decode, and API descriptions that name no API.
func (p *csvPass) checkData(csv *v1alpha1.ClusterServiceVersion) *csvVerdict {
	if fault := p.CSVFaults[types.NamespacedName{Namespace: csv.Namespace, Name: csv.Name}]; fault != nil {
		return csvFailed(csvReasonInvalid, "the CSV cannot be read: %v", fault)
	}
	crds := csv.Spec.CustomResourceDefinitions
	for _, crd := range slices.Concat(crds.Owned, crds.Required) {
		if !strings.Contains(crd.Name, ".") {
			return csvFailed(csvReasonInvalid, "error parsing crd name: %s: want the form PLURAL.GROUP, found no dot", crd.Name)
		}
	}
	if _, unlistable := groupAPIsOf(csv); len(unlistable) > 0 {
		return csvFailed(csvReasonInvalid, "owned API %q is invalid: want a kind, version and group without commas", unlistable[0])
	}
	return nil
}

// checkMember decides for a member of the OperatorGroup, in OLM's order.
func (p *csvPass) checkMember(csv *v1alpha1.ClusterServiceVersion, claims groupClaims, annotated bool) *csvVerdict {
	if verdict := cmp.Or(claims.refused[csv.Name], p.checkUpgradeable(csv), csvCheckStrategy(csv)); verdict != nil {
		return verdict
	}
	var unannotated *csvVerdict
	if !annotated {
		// The Deployments learn which namespaces to watch from these annotations.
		unannotated = csvPending(v1alpha1.CSVReasonRequirementsUnknown, "waiting to be annotated as a member of OperatorGroup %s", p.groups[0].Name)
	}
	requirements := p.requirements(csv)
	verdict := *cmp.Or(
		csvCheckUnmet(requirements),
		csvCheckWebhooks(csv),
		p.checkOwners(csv),
		csvCheckUnchecked(requirements),
		p.checkReplaced(csv),
		unannotated,
		claims.waiting[csv.Name],
		&csvVerdict{phase: v1alpha1.CSVPhaseInstallReady, reason: v1alpha1.CSVReasonRequirementsMet, message: "all requirements found, attempting install"},
	)
	verdict.requirements = requirements
	return &verdict
}

func csvCheckStrategy(csv *v1alpha1.ClusterServiceVersion) *csvVerdict {
	if name := csv.Spec.InstallStrategy.StrategyName; name != v1alpha1.InstallStrategyNameDeployment {
		return csvFailed(v1alpha1.CSVReasonInvalidStrategy,
			"install strategy invalid: unrecognized install strategy: want %q, found %q", v1alpha1.InstallStrategyNameDeployment, name)
	}
	return nil
}

// csvCheckWebhooks refuses webhooks that could lock OLM out of undoing them.
func csvCheckWebhooks(csv *v1alpha1.ClusterServiceVersion) *csvVerdict {
	seen := sets.New[string]()
	for _, webhook := range csv.Spec.WebhookDefinitions {
		if seen.Has(webhook.GenerateName) {
			return csvFailed(v1alpha1.CSVReasonInvalidWebhookDescription, "CSV contains repeated WebhookDescription name: found %q twice", webhook.GenerateName)
		}
		seen.Insert(webhook.GenerateName)
		for _, rule := range webhook.Rules {
			if forbidden := csvForbiddenScope(rule.Rule); forbidden != "" {
				return csvFailed(v1alpha1.CSVReasonInvalidWebhookDescription, "webhook rules cannot include %s: %q has groups %q and resources %q",
					forbidden, webhook.GenerateName, rule.APIGroups, rule.Resources)
			}
		}
	}
	return nil
}

// csvForbiddenScope names what rule covers and may not, or returns "".
func csvForbiddenScope(rule admissionv1.Rule) string {
	configuresWebhooks := func(resource string) bool {
		kind := strings.TrimSuffix(strings.ToLower(resource), "s")
		return slices.Contains([]string{"*", "*/*", "mutatingwebhookconfiguration", "validatingwebhookconfiguration"}, kind)
	}
	switch {
	case slices.Contains(rule.APIGroups, "*"):
		return "all groups"
	case slices.Contains(rule.APIGroups, v1alpha1.GroupName):
		return "the OLM group"
	case slices.Contains(rule.APIGroups, admissionv1.GroupName) && slices.ContainsFunc(rule.Resources, configuresWebhooks):
		return "MutatingWebhookConfiguration or ValidatingWebhookConfiguration resources"
	default:
		return ""
	}
}

// csvList joins the first few items for a message.
func csvList(items []string) string {
	const most = 8
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return cmp.Or(strings.Join(items, ", "), "none")
}

// csvClip bounds a message that quotes a CSV, whose status repeats it.
func csvClip(message string) string {
	return fmt.Sprintf("%.1024s", strings.ToValidUTF8(message, "\uFFFD"))
}
