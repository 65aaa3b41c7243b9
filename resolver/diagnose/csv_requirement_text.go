package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/internal/kubectl"
	"github.com/opsolve/opsolve/resolver/internal/csvcheck"
)

// describeChecked words a requirement that the collected objects show to be unmet.
func (ns *namespace) describeChecked(csv *v1alpha1.ClusterServiceVersion, r csvcheck.Requirement) unmet {
	var found string
	switch r.Outcome {
	case csvcheck.CRDMissing, csvcheck.APIServiceMissing, csvcheck.AccountMissing, csvcheck.NativeAPIMissing:
		found = "it does not exist"
	case csvcheck.CRDNotUpdated:
		found = "it is still the one that came with " + few(r.Found)
	case csvcheck.CRDVersionNotServed:
		found = "the versions that it serves are " + few(r.Found)
	case csvcheck.CRDNotEstablished:
		found = joined(fmt.Sprintf("its condition %s is not True", r.Condition.Type), r.Condition.Message)
	case csvcheck.APIServiceUnavailable, csvcheck.APIServiceLacksKind:
		found = "it is not available"
	case csvcheck.DeploymentMissing:
		found = "the CSV's Deployments are " + few(r.Found)
	case csvcheck.RulesNotGranted:
		lacking := filtered(r.Rules, func(rule csvcheck.Rule) bool { return !rule.Granted })
		found = "it may not " + few(mapped(lacking, func(rule csvcheck.Rule) string {
			return strings.Join(rule.Verbs, ",") + " " + strings.Join(slices.Concat(rule.Resources, rule.NonResourceURLs), ",")
		}))
	case csvcheck.AccountOwnedByOthers:
		return ns.accountOwnedByOthers(csv, r.Name, few(mapped(r.Owners, ownerName)))
	case csvcheck.Met, csvcheck.ServerVersionUnknown, csvcheck.DiscoveryUnknown,
		csvcheck.MinKubeVersionInvalid, csvcheck.ServerVersionInvalid, csvcheck.ServerTooOld:
		found = "the server's version is " + few(r.Found)
	}
	u := ns.describeWanted(csv, r)
	u.text += ", but " + found
	return u
}

// describeReported words a requirement from the CSV's status. r adds what is wanted, if the CSV's spec has it.
func (ns *namespace) describeReported(csv *v1alpha1.ClusterServiceVersion, status v1alpha1.RequirementStatus, r csvcheck.Requirement) unmet {
	if strings.Contains(status.Message, "owned by another ClusterServiceVersion") || strings.Contains(status.Message, "Service account is stale") {
		if named(in(ns.name, ns.objects.ServiceAccounts), status.Name) == nil {
			return ns.accountOwnedByOthers(csv, status.Name, cmp.Or(csv.Spec.Replaces, "another CSV"))
		}
	}
	u := unmet{object: refOf(csv), text: fmt.Sprintf("it needs %s %s", status.Kind, status.Name), remedy: "provide " + status.Kind + " " + status.Name}
	if r.Kind != 0 {
		u = ns.describeWanted(csv, r)
	}
	found := []string{cmp.Or(status.Message, "its status is "+string(status.Status))}
	for _, dependent := range status.Dependents {
		if dependent.Status == v1alpha1.DependentStatusReasonNotSatisfied {
			found = append(found, dependent.Message)
		}
	}
	u.text += ", but OLM says: " + strings.Join(found, "; ")
	return u
}

// describeWanted returns the first half of an unmet requirement's text, and its remedy.
func (ns *namespace) describeWanted(csv *v1alpha1.ClusterServiceVersion, r csvcheck.Requirement) (u unmet) {
	u.object = refOf(csv)
	switch r.Kind {
	case csvcheck.KubeVersion:
		u.text, u.permanent = "it needs Kubernetes "+r.Want, true
		u.remedy = "upgrade Kubernetes to " + r.Want + ", or install an older release of the operator"
	case csvcheck.CRD:
		u.object, u.text = Ref{Kind: kindCRD, Name: r.Name}, fmt.Sprintf("it needs CRD %s at version %q", r.Name, r.Want)
		u.remedy = fmt.Sprintf("install the operator that provides CRD %s at version %q", r.Name, r.Want)
		if csv.OwnsCRD(r.Name) {
			u.remedy = fmt.Sprintf("apply CRD %s from the operator's bundle, and keep any version that the cluster has already", r.Name)
		}
		if named(ns.objects.CRDs, r.Name) != nil {
			u.remedy = fmt.Sprintf("make CRD %s serve version %q, but keep its other versions, which other operators and stored objects may use; "+
				"or take a release of the operator that fits the CRD as it is", r.Name, r.Want)
		}
	case csvcheck.RequiredAPIService:
		u.object, u.text = Ref{Kind: kindAPIService, Name: r.Name}, fmt.Sprintf("it needs APIService %s to serve %s", r.Name, r.Want)
		u.remedy = "install or repair the operator that provides APIService " + r.Name
	case csvcheck.OwnedAPIService:
		u.text, u.permanent = fmt.Sprintf("its APIService %s needs a Deployment %s", r.Name, r.Want), true
		u.remedy = "ask the operator's author to correct the deploymentName of APIService " + r.Name
	case csvcheck.NativeAPI:
		u.text = fmt.Sprintf("it needs Kubernetes to serve %s of %s", r.Want, r.GVK.GroupVersion())
		u.remedy = "install a release of the operator that does not need " + r.Want
	case csvcheck.ServiceAccount:
		u.object, u.text = ns.refTo(kindServiceAccount, r.Name), "it needs ServiceAccount "+r.Name+" with the CSV's permissions"
		u.remedy = "create ServiceAccount " + r.Name + " if it is missing, and grant it the CSV's permissions"
	}
	return u
}

// accountOwnedByOthers words an account that an upgrade left with the old CSV. The
// new CSV must own the account too, or deleting the old CSV would delete the account.
func (ns *namespace) accountOwnedByOthers(csv *v1alpha1.ClusterServiceVersion, name, owners string) unmet {
	ref := ns.refTo(kindServiceAccount, name)
	u := unmet{
		object: ref,
		text:   fmt.Sprintf("it needs to own ServiceAccount %s, which only %s owns", name, owners),
		remedy: fmt.Sprintf("add %s to the owners of ServiceAccount %s", csv.Name, name),
	}
	if csv.UID != "" {
		owner := fields{"apiVersion": v1alpha1.SchemeGroupVersion.String(), "kind": kindCSV, "name": csv.Name, "uid": csv.UID}
		command := kubectlObject(ref).PatchJSON(kubectl.Operation{Op: "add", Path: kubectl.Pointer("metadata", "ownerReferences", "-"), Value: owner})
		u.edits = []edit{{Step: Step{Patch, ref, command}}}
	}
	return u
}

func ownerName(owner metav1.OwnerReference) string { return owner.Name }
