package csvcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// A Defect is bad data in a CSV. OLM can never accept the CSV as it is.
type Defect struct {
	Kind  DefectKind
	Field string // the path of the bad field, such as "spec.install.strategy"
	Value string // the field's value

	// Err is the decoder's error for Undecodable, and OLM's for RepeatedInstallMode.
	Err error
	// Webhook and Rule are the generateName and the rule of a webhook that covers too much.
	Webhook string
	Rule    admissionv1.Rule
}

// A DefectKind says what is wrong with a field.
type DefectKind int

// The kinds of [Defect].
const (
	Undecodable             DefectKind = iota + 1 // the CSV does not fit its Go type; Field and Value are empty
	CRDNameWithoutGroup                           // a CRD's name is not PLURAL.GROUP
	CommaInAPI                                    // an owned API cannot be listed in olm.providedAPIs; Value is Kind.version.group
	RepeatedInstallMode                           // an install mode is listed twice
	UnknownStrategy                               // the install strategy is not "deployment"
	BadMinKubeVersion                             // minKubeVersion is not MAJOR.MINOR.PATCH
	RepeatedWebhookName                           // two webhooks have the same generateName
	WebhookOnAllGroups                            // a webhook's rule covers the API group "*"
	WebhookOnOLM                                  // a webhook's rule covers OLM's API group
	WebhookOnConfigurations                       // a webhook's rule covers the configurations of webhooks
)

// Defects returns the first defect that each check of a CSV's own data finds,
// in OLM's order.
func (x *Index) Defects(csv *v1alpha1.ClusterServiceVersion) []*Defect {
	data := x.dataDefect(csv)
	if data != nil && data.Kind == Undecodable {
		return []*Defect{data} // the other fields may be empty only because decoding stopped
	}
	defects := []*Defect{data, installModeDefect(csv), StrategyDefect(csv), minKubeVersionDefect(csv), WebhookDefect(csv)}
	return slices.DeleteFunc(defects, func(d *Defect) bool { return d == nil })
}

// dataDefect checks that csv was decoded, and that each API description names an API.
func (x *Index) dataDefect(csv *v1alpha1.ClusterServiceVersion) *Defect {
	if err := x.cluster.DecodeErrors[types.NamespacedName{Namespace: csv.Namespace, Name: csv.Name}]; err != nil {
		return &Defect{Kind: Undecodable, Err: err}
	}
	withoutGroup := func(list string, crds []v1alpha1.CRDDescription) *Defect {
		for i, crd := range crds {
			if !strings.Contains(crd.Name, ".") {
				return &Defect{Kind: CRDNameWithoutGroup, Field: fmt.Sprintf("spec.customresourcedefinitions.%s[%d].name", list, i), Value: crd.Name}
			}
		}
		return nil
	}
	crds := csv.Spec.CustomResourceDefinitions
	_, comma := ownedAPIs(csv)
	return cmp.Or(withoutGroup("owned", crds.Owned), withoutGroup("required", crds.Required), comma)
}

func installModeDefect(csv *v1alpha1.ClusterServiceVersion) *Defect {
	modes := csv.Spec.InstallModes
	_, err := v1alpha1.NewInstallModeSet(modes)
	if err == nil {
		return nil
	}
	i := firstRepeat(modes, func(mode v1alpha1.InstallMode) string { return string(mode.Type) })
	return &Defect{Kind: RepeatedInstallMode, Field: fmt.Sprintf("spec.installModes[%d].type", i), Value: string(modes[i].Type), Err: err}
}

// StrategyDefect checks that csv has the one install strategy that OLM knows.
func StrategyDefect(csv *v1alpha1.ClusterServiceVersion) *Defect {
	if name := csv.Spec.InstallStrategy.StrategyName; name != v1alpha1.InstallStrategyNameDeployment {
		return &Defect{Kind: UnknownStrategy, Field: "spec.install.strategy", Value: name}
	}
	return nil
}

func minKubeVersionDefect(csv *v1alpha1.ClusterServiceVersion) *Defect {
	if minimum := csv.Spec.MinKubeVersion; minimum != "" && checkKubeVersion(csv, "").Outcome == MinKubeVersionInvalid {
		return &Defect{Kind: BadMinKubeVersion, Field: "spec.minKubeVersion", Value: minimum}
	}
	return nil
}

// WebhookDefect checks that the webhooks of csv have distinct names, and that
// none could stop OLM from removing it again.
func WebhookDefect(csv *v1alpha1.ClusterServiceVersion) *Defect {
	webhooks := csv.Spec.WebhookDefinitions
	repeat := firstRepeat(webhooks, func(webhook v1alpha1.WebhookDescription) string { return webhook.GenerateName })
	for i, webhook := range webhooks {
		if i == repeat {
			return &Defect{Kind: RepeatedWebhookName, Field: fmt.Sprintf("spec.webhookdefinitions[%d].generateName", i), Value: webhook.GenerateName}
		}
		for j, rule := range webhook.Rules {
			if defect := ruleDefect(rule.Rule); defect != nil {
				defect.Field = fmt.Sprintf("spec.webhookdefinitions[%d].rules[%d].%s", i, j, defect.Field)
				defect.Webhook, defect.Rule = webhook.GenerateName, rule.Rule
				return defect
			}
		}
	}
	return nil
}

// ruleDefect checks a webhook's rule. The defect's Field is relative to the rule.
func ruleDefect(rule admissionv1.Rule) *Defect {
	switch {
	case slices.Contains(rule.APIGroups, "*"):
		return &Defect{Kind: WebhookOnAllGroups, Field: "apiGroups", Value: "*"}
	case slices.Contains(rule.APIGroups, v1alpha1.GroupName):
		return &Defect{Kind: WebhookOnOLM, Field: "apiGroups", Value: v1alpha1.GroupName}
	case slices.Contains(rule.APIGroups, admissionv1.GroupName):
		// OLM looks for exactly these spellings, so it accepts the real resource
		// names, such as "validatingwebhookconfigurations".
		for _, resource := range []string{"*", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
			if slices.Contains(rule.Resources, resource) {
				return &Defect{Kind: WebhookOnConfigurations, Field: "resources", Value: resource}
			}
		}
	}
	return nil
}

// firstRepeat returns the index of the first item whose key an earlier item has, or -1.
func firstRepeat[T any](items []T, key func(T) string) int {
	seen := sets.New[string]()
	for i, item := range items {
		if seen.Has(key(item)) {
			return i
		}
		seen.Insert(key(item))
	}
	return -1
}
