package resolver

import (
	"cmp"
	"fmt"
	"slices"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver/internal/wording"
)

const excludeGlobalAnnotation = "olm.operatorframework.io/exclude-global-namespace-resolution"

// readRequest checks a request and copies out of it what resolution reads.
// The error is a *RequestError.
func readRequest(request Request, global []string) (namespace, error) {
	if request.Namespace == "" {
		return namespace{}, &RequestError{Object: "request", Reason: "it names no namespace"}
	}
	subs, subsErr := sortedObjects("Subscription", request.Subscriptions, request.Namespace)
	csvs, csvsErr := sortedObjects("ClusterServiceVersion", request.CSVs, request.Namespace)
	groups, groupsErr := sortedObjects("OperatorGroup", request.OperatorGroups, request.Namespace)
	policy, policyErr := request.Policy.parse()
	if err := cmp.Or(subsErr, csvsErr, groupsErr, checkCatalogSources(request.CatalogSources), policyErr); err != nil {
		return namespace{}, err
	}

	ns := namespace{setting: &setting{
		name:    request.Namespace,
		global:  global,
		policy:  policy,
		adopt:   request.Policy.Adopt,
		isolate: request.Policy.Isolate,
	}}
	if err := ns.readGroup(groups, request.Policy.InstallModes); err != nil {
		return namespace{}, err
	}
	ns.subscriptions = make([]subscription, len(subs))
	for i, sub := range subs {
		var err error
		if ns.subscriptions[i], err = readSubscription(sub, ns.isolate); err != nil {
			return namespace{}, err
		}
	}
	ns.csvs = make([]csv, 0, len(csvs))
	for _, object := range csvs {
		if copied := isCopied(object, ns.name); !copied || request.Policy.ReuseCopied {
			ns.csvs = append(ns.csvs, csv{installed: &installed{ClusterServiceVersion: object, copied: copied}})
		}
	}
	return ns, nil
}

// sortedObjects returns objects by name, if they are a proper set of one namespace's.
func sortedObjects[T any, P interface {
	*T
	metav1.Object
}](kind string, objects []P, namespace string) ([]P, error) {
	if i := slices.Index(objects, nil); i >= 0 {
		return nil, &RequestError{Object: fmt.Sprintf("%s at index %d", kind, i), Reason: "it is nil"}
	}
	byName := func(a, b P) int { return cmp.Compare(a.GetName(), b.GetName()) }
	if !slices.IsSortedFunc(objects, byName) {
		objects = slices.Clone(objects)
		slices.SortFunc(objects, byName)
	}
	for i, object := range objects {
		switch {
		case object.GetName() == "":
			return nil, &RequestError{Object: kind, Reason: "it has no name"}
		case i > 0 && byName(objects[i-1], object) == 0:
			return nil, &RequestError{Object: kind + " " + object.GetName(), Reason: "it is given twice"}
		case object.GetNamespace() != "" && object.GetNamespace() != namespace:
			return nil, &RequestError{Object: kind + " " + object.GetName(), Reason: "it is in namespace " + object.GetNamespace() + ", not " + namespace}
		}
	}
	return objects, nil
}

func checkCatalogSources(sources []*v1alpha1.CatalogSource) error {
	for i, source := range sources {
		if source == nil || source.Name == "" {
			return &RequestError{Object: fmt.Sprintf("CatalogSource at index %d", i), Reason: "it is nil or has no name"}
		}
	}
	return nil
}

// readSubscription lets an incomplete Subscription through under isolation,
// where it fails by itself for want of its catalog or package.
func readSubscription(sub *v1alpha1.Subscription, isolate bool) (subscription, error) {
	spec := sub.Spec
	if spec == nil {
		spec = new(v1alpha1.SubscriptionSpec)
	}
	if !isolate && (spec.Package == "" || spec.CatalogSource == "") {
		return subscription{}, &RequestError{Object: "Subscription " + sub.Name, Reason: "it needs a package in spec.name and a catalog in spec.source"}
	}
	s := subscription{object: sub, currentCSV: sub.Status.CurrentCSV, installedCSV: sub.Status.InstalledCSV}
	s.Name, s.Package, s.Channel, s.StartingCSV = sub.Name, spec.Package, spec.Channel, spec.StartingCSV
	s.Catalog = entity.CatalogKey{Namespace: spec.CatalogSourceNamespace, Name: spec.CatalogSource}
	return s, nil
}

func isCopied(object *v1alpha1.ClusterServiceVersion, namespace string) bool {
	if object.Namespace == "" {
		placed := *object
		placed.Namespace = namespace
		return placed.IsCopied()
	}
	return object.IsCopied()
}

func (s *setting) readGroup(groups []*operatorsv1.OperatorGroup, wantModes bool) error {
	if len(groups) > 1 {
		names := make([]string, len(groups))
		for i, group := range groups {
			names[i] = group.Name
		}
		const most = 8
		return &RequestError{
			Object: "namespace " + s.name,
			Reason: fmt.Sprintf("it needs one OperatorGroup, and has %d: %s", len(groups), wording.Few(names, most)),
		}
	}
	if len(groups) == 1 {
		s.hasGroup = true
		s.excludesGlobal = groups[0].Annotations[excludeGlobalAnnotation] == "true"
		s.failForward = groups[0].UpgradeStrategy() == operatorsv1.UpgradeStrategyUnsafeFailForward
		if wantModes {
			s.policy.InstallModes = installModes(groups[0], s.name)
		}
	}
	s.modeUnknown = wantModes && s.policy.InstallModes == nil
	return nil
}
