package lifecycle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The statuses of a requirement.
const (
	csvPresent      = v1alpha1.RequirementStatusReasonPresent
	csvNotPresent   = v1alpha1.RequirementStatusReasonNotPresent
	csvNotSatisfied = v1alpha1.RequirementStatusReasonPresentNotSatisfied
	csvNotAvailable = v1alpha1.RequirementStatusReasonNotAvailable

	csvDeploymentFound    v1alpha1.StatusReason = "DeploymentFound"
	csvDeploymentNotFound v1alpha1.StatusReason = "DeploymentNotFound"
	csvUnchecked          v1alpha1.StatusReason = "Unchecked" // the caller cannot observe it
)

// csvAlongsidePrefix begins the keys of a CRD's annotations whose values, as
// NAMESPACE/NAME, are the CSVs that it was installed with.
const csvAlongsidePrefix = "operatorframework.io/installed-alongside-"

// A csvFinding is the outcome of checking one requirement.
type csvFinding struct {
	status     v1alpha1.StatusReason
	message    string
	uid        string
	dependents []v1alpha1.DependentStatus
}

func csvFound(status v1alpha1.StatusReason, format string, args ...any) csvFinding {
	return csvFinding{status: status, message: fmt.Sprintf(format, args...)}
}

// requirements returns the requirementStatus of csv, in OLM's order.
func (p *csvPass) requirements(csv *v1alpha1.ClusterServiceVersion) []v1alpha1.RequirementStatus {
	var list []v1alpha1.RequirementStatus
	add := func(group, version, kind, name string, found csvFinding) {
		list = append(list, v1alpha1.RequirementStatus{
			Group: group, Version: version, Kind: kind, Name: name,
			Status: found.status, Message: csvClip(found.message), UUID: found.uid, Dependents: found.dependents,
		})
	}
	if csv.Spec.MinKubeVersion != "" {
		add(v1alpha1.GroupName, v1alpha1.GroupVersion, v1alpha1.ClusterServiceVersionKind, csv.Name, p.findKubeVersion(csv.Spec.MinKubeVersion))
	}
	for _, crd := range csv.GetAllCRDDescriptions() {
		add(apiextensionsv1.GroupName, "v1", "CustomResourceDefinition", crd.Name, p.findCRD(csv, crd))
	}
	for _, service := range csv.GetRequiredAPIServiceDescriptions() {
		add("apiregistration.k8s.io", "v1", "APIService", service.GetName(), p.findAPIService(service))
	}
	for _, service := range csv.GetOwnedAPIServiceDescriptions() {
		add("apiregistration.k8s.io", "v1", "APIService", service.GetName(), csvFindDeployment(csv, service.DeploymentName))
	}
	for _, api := range csv.Spec.NativeAPIs {
		add(api.Group, api.Version, api.Kind, api.Version+"."+api.Group, p.findNativeAPI(schema.GroupVersionKind(api)))
	}
	for _, account := range csvAccounts(csv) {
		if found := p.findAccount(csv, account); found.status != csvPresent || len(found.dependents) > 0 {
			add("", "v1", "ServiceAccount", account, found)
		}
	}
	return list
}

func csvCheckUnmet(requirements []v1alpha1.RequirementStatus) *csvVerdict {
	var unmet []string
	for _, r := range requirements {
		if r.Status != csvPresent && r.Status != csvDeploymentFound && r.Status != csvUnchecked {
			unmet = append(unmet, fmt.Sprintf("%s %s (%s)", r.Kind, r.Name, r.Message))
		}
	}
	if len(unmet) == 0 {
		return nil
	}
	return csvPending(v1alpha1.CSVReasonRequirementsNotMet, "one or more requirements couldn't be found: %s", csvList(unmet))
}

func csvCheckUnchecked(requirements []v1alpha1.RequirementStatus) *csvVerdict {
	var unchecked []string
	for _, r := range requirements {
		if r.Status == csvUnchecked {
			unchecked = append(unchecked, r.Message)
		}
	}
	if len(unchecked) == 0 {
		return nil
	}
	return csvPending(v1alpha1.CSVReasonRequirementsUnknown, "requirements not yet checked: %s", csvList(unchecked))
}

func (p *csvPass) findKubeVersion(minimum string) csvFinding {
	want, err := semver.Parse(strings.TrimPrefix(minimum, "v"))
	if err != nil {
		return csvFound(csvNotSatisfied, "CSV version parsing error: want a minKubeVersion of the form MAJOR.MINOR.PATCH, found %q", minimum)
	}
	if p.KubeVersion == "" {
		return csvFound(csvUnchecked, "minKubeVersion (%s) is unchecked: the server version was not given", minimum)
	}
	release, _, _ := strings.Cut(p.KubeVersion, "-") // a vendor's suffix is no pre-release
	server, err := semver.ParseTolerant(release)
	switch {
	case err != nil:
		return csvFound(csvNotSatisfied, "Server version parsing error: want a version such as v1.34.3, found %q", p.KubeVersion)
	case want.GT(server):
		return csvFound(csvNotSatisfied, "CSV version requirement not met: minKubeVersion (%s) > server version (%s)", want, server)
	default:
		return csvFound(csvPresent, "CSV minKubeVersion (%s) less than server version (%s)", minimum, p.KubeVersion)
	}
}

func (p *csvPass) findCRD(csv *v1alpha1.ClusterServiceVersion, want v1alpha1.CRDDescription) csvFinding {
	crd := csvFind(p.CRDs, "", want.Name)
	if crd == nil {
		return csvFound(csvNotPresent, "CRD is not present: want %s at version %q", want.Name, want.Version)
	}
	if others := p.installedAlongside(csv, crd); len(others) > 0 {
		return csvFound(csvNotSatisfied, "CRD installed alongside other CSV(s): %s: want it updated for %s", csvList(others), csv.Name)
	}
	if !apihelpers.HasServedCRDVersion(crd, want.Version) {
		var served []string
		for _, version := range crd.Spec.Versions {
			if version.Served {
				served = append(served, version.Name)
			}
		}
		return csvFound(csvNotPresent, "CRD version not served: want %q, found %s", want.Version, csvList(served))
	}
	for _, name := range []apiextensionsv1.CustomResourceDefinitionConditionType{apiextensionsv1.NamesAccepted, apiextensionsv1.Established} {
		if apihelpers.IsCRDConditionTrue(crd, name) {
			continue
		}
		state := "no such condition"
		if condition := apihelpers.FindCRDCondition(crd, name); condition != nil {
			state = fmt.Sprintf("%s: %s", condition.Status, condition.Message)
		}
		return csvFound(csvNotAvailable, "CRD is present but the Established condition is False (not available): want %s True, found %s", name, state)
	}
	return csvFinding{status: csvPresent, message: "CRD is present and Established condition is true", uid: string(crd.UID)}
}

// installedAlongside returns the predecessors of csv that an owned CRD came
// with, unless it has since come with csv: until then its schema is the old one.
func (p *csvPass) installedAlongside(csv *v1alpha1.ClusterServiceVersion, crd *apiextensionsv1.CustomResourceDefinition) []string {
	cameWith := func(csv *v1alpha1.ClusterServiceVersion) bool {
		for key, value := range crd.Annotations {
			if strings.HasPrefix(key, csvAlongsidePrefix) && value == csv.Namespace+"/"+csv.Name {
				return true
			}
		}
		return false
	}
	if !csv.OwnsCRD(crd.Name) || cameWith(csv) {
		return nil
	}
	var names []string
	for _, previous := range p.predecessors(csv) {
		if cameWith(previous) {
			names = append(names, previous.Name)
		}
	}
	return names
}

func (p *csvPass) findAPIService(want v1alpha1.APIServiceDescription) csvFinding {
	service := csvFind(p.APIServices, "", want.GetName())
	switch {
	case service == nil:
		return csvFound(csvNotPresent, "APIService does not exist: want one that serves %s", want.Kind)
	case !csvAvailable(service):
		return csvFound(csvNotPresent, "APIService is not available: want the condition Available to be True")
	case p.Discovery == nil:
		return csvFound(csvUnchecked, "kind %s of APIService %s is unchecked: discovery was not observed", want.Kind, want.GetName())
	case !p.Discovery.Has(schema.GroupVersionKind{Group: want.Group, Version: want.Version, Kind: want.Kind}):
		return csvFound(csvNotPresent, "APIService does not serve the kind: want %s, which is not in discovery", want.Kind)
	default:
		return csvFinding{status: csvPresent, uid: string(service.GetUID())}
	}
}

func csvAvailable(apiService *unstructured.Unstructured) bool {
	field, _, _ := unstructured.NestedFieldNoCopy(apiService.Object, "status", "conditions")
	conditions, _ := field.([]any)
	return slices.ContainsFunc(conditions, func(item any) bool {
		condition, _ := item.(map[string]any)
		return condition["type"] == "Available" && condition["status"] == "True"
	})
}

func csvFindDeployment(csv *v1alpha1.ClusterServiceVersion, want string) csvFinding {
	var names []string
	for _, deployment := range csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		names = append(names, deployment.Name)
	}
	if !slices.Contains(names, want) {
		return csvFound(csvDeploymentNotFound, "Deployment is not in the install strategy: want %q, found %s", want, csvList(names))
	}
	return csvFinding{status: csvDeploymentFound}
}

func (p *csvPass) findNativeAPI(want schema.GroupVersionKind) csvFinding {
	switch {
	case p.Discovery == nil:
		return csvFound(csvUnchecked, "Native API %s of %s is unchecked: discovery was not observed", want.Kind, want.GroupVersion())
	case !p.Discovery.Has(want):
		return csvFound(csvNotPresent, "Native API does not exist: want %s of %s, which is not in discovery", want.Kind, want.GroupVersion())
	default:
		return csvFound(csvPresent, "Native API exists")
	}
}
