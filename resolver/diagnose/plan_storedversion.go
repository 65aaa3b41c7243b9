package diagnose

import (
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/opsolve/opsolve/internal/kubectl"
)

// explainStoredVersion words a plan whose new CRD drops a version in which
// objects may still be stored. OLM refuses that, since they would become unreadable.
func (ns *namespace) explainStoredVersion(d *draft, p *plan, name, dropped string) {
	d.because("The new CRD drops version %s, which is still in the CRD's status.storedVersions", dropped)
	ref := Ref{Kind: kindCRD, Name: name}
	crd := named(ns.objects.CRDs, name)
	if crd == nil {
		d.cite(ref, "the CRD was not collected, so its versions are unknown")
		d.suggest(ns.afterMending(p, fmt.Sprintf("rewrite every %s object in another storage version, and only then remove %s from status.storedVersions", name, dropped))...)
		return
	}
	d.cite(ref, "its storedVersions are "+few(crd.Status.StoredVersions))

	if target := ns.storageTarget(p, crd, dropped); target != "" {
		mend := fmt.Sprintf("rewrite every %s object as %s, and remove %s from status.storedVersions", crd.Spec.Names.Kind, target, dropped)
		d.suggest(ns.afterMending(p, mend, migrateStorage(crd, target))...)
		return
	}
	// Only the operator's author knows how to convert objects to a version that the CRD does not have yet.
	kept := append(ns.versionsAfter(p, crd, dropped), "a version of the new release")[0]
	mend := fmt.Sprintf("migrate the %[1]s objects by hand: (1) back them up; (2) add %[2]s to the CRD as its storage version, or install a release that has both versions; "+
		"(3) write every %[1]s object again; (4) only then remove %[3]s from status.storedVersions", crd.Spec.Names.Kind, kept, dropped)
	d.suggest(ns.afterMending(p, mend)...)
	// A deletion must not be pasted along with other commands, so this fix has no steps.
	d.suggest(newFix(Destructive, fmt.Sprintf("if no %s object is worth keeping, delete the CRD %s, which deletes them all in every namespace, and then resume the plan", crd.Spec.Names.Kind, name)))
}

// storageTarget returns a version of the CRD, as it is now, in which objects can
// be stored and which the plan keeps. It returns "" if there is none.
func (ns *namespace) storageTarget(p *plan, crd *apiextensionsv1.CustomResourceDefinition, dropped string) string {
	if storage, err := apihelpers.GetCRDStorageVersion(crd); err == nil && storage != dropped {
		return storage
	}
	return first(ns.versionsAfter(p, crd, dropped), func(version string) bool { return apihelpers.HasServedCRDVersion(crd, version) })
}

// versionsAfter returns the versions of the CRD that the plan's CSVs own, which the new CRD must have.
func (ns *namespace) versionsAfter(p *plan, crd *apiextensionsv1.CustomResourceDefinition, dropped string) (versions []string) {
	for _, name := range p.csvs {
		if csv := ns.chains.CSV(name); csv != nil {
			for _, owned := range csv.Spec.CustomResourceDefinitions.Owned {
				if owned.Name == crd.Name && owned.Version != dropped {
					versions = append(versions, owned.Version)
				}
			}
		}
	}
	return versions
}

// migrateStorage makes target the only stored version of a CRD. Its commands are
// joined by &&, because to prune storedVersions after a failed rewrite would lose data.
func migrateStorage(crd *apiextensionsv1.CustomResourceDefinition, target string) edit {
	object := kubectlObject(refOf(crd))
	var command string
	if !slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage && v.Name == target }) {
		var operations []kubectl.Operation
		for i, version := range crd.Spec.Versions {
			path := fmt.Sprintf("/spec/versions/%d/", i)
			operations = append(operations,
				kubectl.Operation{Op: "test", Path: path + "name", Value: version.Name},
				kubectl.Operation{Op: "replace", Path: path + "storage", Value: version.Name == target})
		}
		// The API server takes a moment to start storing objects in the new version.
		command = object.PatchJSON(operations...) + " && sleep 5 && "
	}
	// Any write makes the API server store an object in the present storage version.
	command += kubectl.Line("annotate", "--all", "--all-namespaces", "--overwrite", "--", crd.Name, "opsolve-stored-as="+target)
	command += " && " + object.PatchStatus(fields{"storedVersions": []string{target}})
	return edit{Step: Step{Patch, refOf(crd), command}}
}
