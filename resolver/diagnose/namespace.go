package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/opsolve/opsolve/internal/csvbundle"
	"github.com/opsolve/opsolve/internal/olmrules"
)

// A namespace is the objects of one namespace. Each list is sorted by name.
type namespace struct {
	*cluster
	name        string
	terminating bool

	subscriptions []*v1alpha1.Subscription
	csvs          []*v1alpha1.ClusterServiceVersion // without copies
	groups        []*operatorsv1.OperatorGroup
	plans         []*plan

	chains     olmrules.Chains
	linkedBy   map[string][]*v1alpha1.Subscription // by the name of the CSV
	visibility olmrules.Visibility

	failure    *failure           // OLM's ResolutionFailed, or nil
	resolution func() *resolution // our own answer
}

func newNamespace(c *cluster, name string) *namespace {
	ns := &namespace{
		cluster:       c,
		name:          name,
		subscriptions: filtered(in(name, c.objects.Subscriptions), func(sub *v1alpha1.Subscription) bool { return sub.Spec != nil }),
		csvs:          c.checks.CSVs(name),
		groups:        c.checks.Groups(name),
		linkedBy:      map[string][]*v1alpha1.Subscription{},
	}
	if object := named(c.objects.Namespaces, name); object != nil {
		ns.terminating = object.DeletionTimestamp != nil || object.Status.Phase == corev1.NamespaceTerminating
	}
	ns.chains = olmrules.NewChains(ns.csvs)
	for _, sub := range ns.subscriptions {
		if csv := ns.linkedCSV(sub); csv != nil {
			ns.linkedBy[csv.Name] = append(ns.linkedBy[csv.Name], sub)
		}
	}
	ns.visibility = olmrules.Visibility{Namespace: name, Global: c.global, ExcludesGlobal: olmrules.ExcludesGlobal(ns.group())}
	ns.plans = ns.findPlans()
	ns.failure = readFailure(ns.subscriptions)
	ns.resolution = sync.OnceValue(ns.findResolution)
	return ns
}

func (ns *namespace) ref() Ref { return Ref{Kind: kindNamespace, Name: ns.name} }

// refTo returns a reference to an object of the namespace, which need not exist.
func (ns *namespace) refTo(kind, name string) Ref {
	return Ref{Kind: kind, Namespace: ns.name, Name: name}
}

// collected reports whether an object of that kind which the input lacks is missing from the cluster.
func (ns *namespace) collected(kind string) bool { return ns.objects.Collected(kind, ns.name) }

// halted reports whether an earlier finding says why OLM cannot resolve here.
func (ns *namespace) halted() bool { return ns.explained[ns.ref()] }

// group returns the OperatorGroup, or nil unless there is exactly one.
func (ns *namespace) group() *operatorsv1.OperatorGroup {
	if len(ns.groups) != 1 {
		return nil
	}
	return ns.groups[0]
}

// linkedCSV returns the CSV that a Subscription links, or nil.
func (ns *namespace) linkedCSV(sub *v1alpha1.Subscription) *v1alpha1.ClusterServiceVersion {
	return ns.chains.CSV(olmrules.LinkedCSV(&sub.Status, ns.chains.Exists))
}

// hasInstalled reports whether a Subscription has an operator. If no CSV was
// collected, the Subscription's own status must answer.
func (ns *namespace) hasInstalled(sub *v1alpha1.Subscription) bool {
	return ns.linkedCSV(sub) != nil || !ns.collected(kindCSV) && sub.Status.InstalledCSV != ""
}

// subscribers returns the Subscriptions that link csv, or another CSV of its replacement chain.
func (ns *namespace) subscribers(csv *v1alpha1.ClusterServiceVersion) (subs []*v1alpha1.Subscription) {
	newest := cmp.Or(ns.chains.Newest(csv), csv)
	for _, member := range append(ns.chains.Predecessors(newest), newest) {
		subs = append(subs, ns.linkedBy[member.Name]...)
	}
	return subs
}

// operatorOf returns the Subscriptions of csv or, if it has none, the newest CSV of its chain.
func (ns *namespace) operatorOf(csv *v1alpha1.ClusterServiceVersion) []Ref {
	if subs := ns.subscribers(csv); len(subs) > 0 {
		return refsOf(subs)
	}
	return []Ref{refOf(cmp.Or(ns.chains.Newest(csv), csv))}
}

// operators returns the Subscriptions, and the operators that have none.
func (ns *namespace) operators() []Ref {
	operators := slices.Concat(refsOf(ns.subscriptions), refsOf(in(ns.name, ns.objects.IncompleteSubscriptions)))
	for _, csv := range ns.csvs {
		if len(ns.subscribersToPackageOf(csv)) == 0 {
			operators = append(operators, ns.operatorOf(csv)...)
		}
	}
	return distinct(operators)
}

// subscribersToPackageOf returns the Subscriptions that ask for the package of an
// unlinked csv, whatever they link. It returns nil for a CSV that is linked.
func (ns *namespace) subscribersToPackageOf(csv *v1alpha1.ClusterServiceVersion) []*v1alpha1.Subscription {
	if len(ns.subscriptions) == 0 || len(ns.subscribers(csv)) > 0 {
		return nil
	}
	pkg := packageOf(csv)
	return filtered(ns.subscriptions, func(sub *v1alpha1.Subscription) bool { return sub.Spec.Package == pkg })
}

// packageOf returns the package of an installed CSV, or "" if nothing on the CSV names one.
func packageOf(csv *v1alpha1.ClusterServiceVersion) string {
	if pkg := csvbundle.Installed(csv, "").Package; pkg != "" {
		return pkg
	}
	// OLM labels what it installs with operators.coreos.com/PACKAGE.NAMESPACE.
	var packages []string
	for label := range csv.Labels {
		if rest, ok := strings.CutPrefix(label, v1alpha1.GroupName+"/"); ok && strings.HasSuffix(rest, "."+csv.Namespace) {
			packages = append(packages, strings.TrimSuffix(rest, "."+csv.Namespace))
		}
	}
	if len(packages) != 1 {
		return ""
	}
	return packages[0]
}

// condition returns a Subscription's condition of that type if it is True, or nil.
func condition(sub *v1alpha1.Subscription, conditionType v1alpha1.SubscriptionConditionType) *v1alpha1.SubscriptionCondition {
	for i, c := range sub.Status.Conditions {
		if c.Type == conditionType && c.Status == corev1.ConditionTrue {
			return &sub.Status.Conditions[i]
		}
	}
	return nil
}
