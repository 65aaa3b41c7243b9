package lifecycle

import (
	"regexp"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/opsolve/opsolve/resolver"
)

// generatedSubscription returns the step that subscribes to a dependency.
func (p *subscriptionPass) generatedSubscription(source stepSource, change *resolver.Change) *v1alpha1.Step {
	sub := &v1alpha1.Subscription{
		ObjectMeta: metav1.ObjectMeta{Name: p.generatedName(change), Namespace: source.namespace},
		Spec: &v1alpha1.SubscriptionSpec{
			CatalogSource:          change.Catalog.Name,
			CatalogSourceNamespace: change.Catalog.Namespace,
			Package:                change.Package,
			Channel:                change.Channel,
			StartingCSV:            change.Bundle,
			InstallPlanApproval:    v1alpha1.ApprovalAutomatic,
		},
	}
	return source.step(v1alpha1.SchemeGroupVersion.WithKind(v1alpha1.SubscriptionKind), sub.Name, sub)
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// generatedName returns OLM's name for a dependency's Subscription, if that is
// valid and free. Otherwise it returns a likeness, which a digest keeps apart
// from the names of other dependencies.
func (p *subscriptionPass) generatedName(change *resolver.Change) string {
	parts := []string{change.Package, change.Channel, change.Catalog.Name, change.Catalog.Namespace}
	name := strings.Join(parts, "-")
	if len(validation.IsDNS1123Subdomain(name)) == 0 && p.subsByName[name] == nil {
		return name
	}
	suffix := "-" + shortDigest(parts...)
	name = notInLabel.ReplaceAllString(strings.ToLower(name), "-")
	name = name[:min(len(name), validation.DNS1123SubdomainMaxLength-len(suffix))]
	return strings.TrimLeft(strings.TrimRight(name, "-")+suffix, "-")
}
