package csvcheck

import (
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// A Requirement is one thing that a CSV needs, and what the cluster has for it.
type Requirement struct {
	Kind RequirementKind
	// GVK and Name identify the requirement as the CSV's requirementStatus does.
	GVK  schema.GroupVersionKind
	Name string
	UID  types.UID // of a CRD or a required APIService that is Met

	Outcome Outcome
	// Want is what the CSV asks for: see the kinds. Found is what is there
	// instead: see the outcomes.
	Want  string
	Found []string

	// Condition is, for CRDNotEstablished, the CRD's first condition that must be
	// True and is not. Its Status is empty if the CRD has no such condition.
	Condition apiextensionsv1.CustomResourceDefinitionCondition
	// Owners are, for AccountOwnedByOthers, the CSVs that own the account.
	Owners []metav1.OwnerReference
	// Rules are the RBAC rules that the CSV asks for a service account.
	Rules []Rule
}

// A RequirementKind says what a [Requirement] is for.
type RequirementKind int

// The kinds of [Requirement], in OLM's order.
const (
	KubeVersion        RequirementKind = iota + 1 // Want is the minKubeVersion as written
	CRD                                           // Want is a version of the CRD
	RequiredAPIService                            // Want is a kind that the APIService must serve
	OwnedAPIService                               // Want is the name of the Deployment that serves it
	NativeAPI                                     // Want is the kind
	ServiceAccount                                // Want is the account's name
)

// An Outcome says whether a [Requirement] is met, and if not, why.
type Outcome int

// The outcomes.
const (
	Met Outcome = iota + 1 // for KubeVersion, Found is the server's version as given

	ServerVersionUnknown // unchecked: the Index has no KubeVersion
	DiscoveryUnknown     // unchecked: the Index has no Discovery

	MinKubeVersionInvalid // also reported by [Index.Defects]
	ServerVersionInvalid  // Found is the server's version as given
	ServerTooOld          // Found is the server's version, without "v" or a vendor's suffix

	CRDMissing
	CRDNotUpdated       // the CRD is still the one that came with the older CSVs in Found
	CRDVersionNotServed // Found are the versions that are served
	CRDNotEstablished   // see Condition

	APIServiceMissing
	APIServiceUnavailable
	APIServiceLacksKind // discovery does not list the kind
	DeploymentMissing   // Found are the Deployments of the install strategy
	NativeAPIMissing

	AccountMissing
	AccountOwnedByOthers // see Owners
	RulesNotGranted      // see Rules
)

// Unchecked reports whether the Index lacks what it takes to check the requirement.
func (r Requirement) Unchecked() bool {
	return r.Outcome == ServerVersionUnknown || r.Outcome == DiscoveryUnknown
}

// Unmet reports whether the requirement was checked and is not met.
func (r Requirement) Unmet() bool { return r.Outcome != Met && !r.Unchecked() }

// Requirements checks all that csv needs, and returns the entries of its
// requirementStatus in OLM's order. Like OLM, it leaves out a service account
// that exists and has only the namespaced rules that its InstallPlan granted.
func (x *Index) Requirements(csv *v1alpha1.ClusterServiceVersion) []Requirement {
	var list []Requirement
	if csv.Spec.MinKubeVersion != "" {
		list = append(list, checkKubeVersion(csv, x.cluster.KubeVersion))
	}
	for _, crd := range csv.GetAllCRDDescriptions() {
		list = append(list, x.checkCRD(csv, crd))
	}
	for _, service := range csv.GetRequiredAPIServiceDescriptions() {
		list = append(list, x.checkRequiredAPIService(service))
	}
	for _, service := range csv.GetOwnedAPIServiceDescriptions() {
		list = append(list, checkOwnedAPIService(csv, service))
	}
	for _, api := range csv.Spec.NativeAPIs {
		list = append(list, x.checkNativeAPI(schema.GroupVersionKind(api)))
	}
	for _, name := range accountNames(csv) {
		if r := x.checkAccount(csv, name); r.Outcome != Met || len(r.Rules) > 0 {
			list = append(list, r)
		}
	}
	return list
}

// with returns r with an outcome, and what was found.
func (r Requirement) with(outcome Outcome, found ...string) Requirement {
	r.Outcome, r.Found = outcome, found
	return r
}
