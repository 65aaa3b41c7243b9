package kubectl

import "strings"

// A Resource names a kind of object on kubectl's command line. It includes the
// API group, since other products also define a kind such as Subscription.
type Resource string

// The resources that the resolver's fixes edit. [ResourceOf] gives any other.
const (
	Subscriptions Resource = "subscriptions.operators.coreos.com"
	CSVs          Resource = "clusterserviceversions.operators.coreos.com"
	InstallPlans  Resource = "installplans.operators.coreos.com"
)

// ResourceOf returns the resource for an object's apiVersion and kind, such as
// "jobs.batch" for "batch/v1" and "Job". Where the plural cannot be known, it
// uses the kind itself, which kubectl accepts too.
func ResourceOf(apiVersion, kind string) Resource {
	group, _, hasGroup := strings.Cut(apiVersion, "/")
	if !hasGroup {
		group = ""
	}
	name := strings.ToLower(kind)
	if hasRegularPlurals(group) && !strings.HasSuffix(name, "s") && !strings.HasSuffix(name, "y") {
		name += "s"
	}
	return Resource(strings.TrimSuffix(name+"."+group, "."))
}

// hasRegularPlurals reports whether a group is one of OLM's or Kubernetes' own.
// The author of a CRD may choose any plural.
func hasRegularPlurals(group string) bool {
	switch group {
	case "", "apps", "batch", "operators.coreos.com", "rbac.authorization.k8s.io",
		"apiextensions.k8s.io", "apiregistration.k8s.io", "admissionregistration.k8s.io":
		return true
	}
	return false
}
