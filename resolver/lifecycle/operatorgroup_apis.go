package lifecycle

import (
	"cmp"
	"slices"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// groupClaims says which APIs the namespace's OperatorGroup provides, and what
// follows for its members. An API is the text Kind.version.group, which is
// never taken apart: a kind may contain dots.
type groupClaims struct {
	// provided is what olm.providedAPIs should list. It is nil if that is not ours to write.
	provided sets.Set[string]
	// refused holds, by name, the CSVs that may not provide their APIs.
	refused map[string]*csvVerdict
	// waiting holds those that may, once the annotations of all groups say so.
	waiting map[string]*csvVerdict
}

// A groupRival is an intersecting OperatorGroup that lists APIs of one of our CSVs.
type groupRival struct {
	group *operatorsv1.OperatorGroup
	apis  sets.Set[string]
}

func (r groupRival) String() string {
	return "OperatorGroup " + r.group.Namespace + "/" + r.group.Name + " lists " + csvList(sets.List(r.apis))
}

// claimAPIs derives the annotation afresh from the members, so an API that
// none provides any more drops out in the same write that adds the new ones.
func (p *csvPass) claimAPIs() groupClaims {
	if len(p.groups) != 1 {
		return groupClaims{}
	}
	group := p.groups[0]
	listed := groupListedAPIs(group)
	claims := groupClaims{provided: sets.New[string](), refused: map[string]*csvVerdict{}, waiting: map[string]*csvVerdict{}}
	for _, csv := range p.members {
		apis, _ := groupAPIsOf(csv)
		if !csvUndecided(csv) {
			// It may be running, so it gives up nothing that it has.
			if !listed.IsSuperset(apis) && len(p.groupRivals(group, apis)) > 0 {
				apis = apis.Intersection(listed)
			}
		} else if outsider := p.checkMembership(csv); outsider != nil {
			if outsider.phase == v1alpha1.CSVPhaseFailed {
				continue
			}
			apis = apis.Intersection(listed) // its membership is unchecked
		} else if verdict := p.checkClaim(csv, apis, listed); verdict != nil {
			if verdict.phase == v1alpha1.CSVPhaseFailed {
				claims.refused[csv.Name] = verdict
				continue
			}
			claims.waiting[csv.Name] = verdict
		}
		claims.provided.Insert(apis.UnsortedList()...)
	}
	if group.Spec.StaticProvidedAPIs {
		claims.provided = nil
	}
	return claims
}

// checkClaim fails a member that may not provide its APIs, and holds back one
// whose group is not yet alone in listing them.
func (p *csvPass) checkClaim(csv *v1alpha1.ClusterServiceVersion, apis, listed sets.Set[string]) *csvVerdict {
	const (
		static   = "static provided api operatorgroup cannot be modified by these apis: OperatorGroup %s would have to %s"
		conflict = "intersecting operatorgroups provide the same apis: %s"
	)
	group := p.groups[0]
	unlisted := sets.List(apis.Difference(listed))
	rivals := p.groupRivals(group, apis)
	winner := slices.IndexFunc(rivals, func(rival groupRival) bool { return !p.yieldsTo(rival, csv) })
	switch {
	case len(rivals) == 0 && len(unlisted) == 0:
		return nil
	case len(rivals) == 0 && group.Spec.StaticProvidedAPIs:
		return csvFailed(v1alpha1.CSVReasonCannotModifyStaticOperatorGroupProvidedAPIs, static, group.Name, "add "+csvList(unlisted))
	case len(rivals) == 0:
		return csvPending(v1alpha1.CSVReasonRequirementsUnknown, "waiting for OperatorGroup %s to list %s in %s",
			group.Name, csvList(unlisted), operatorsv1.OperatorGroupProvidedAPIsAnnotationKey)
	case len(unlisted) > 0:
		return csvFailed(v1alpha1.CSVReasonInterOperatorGroupOwnerConflict, conflict, rivals[0])
	case group.Spec.StaticProvidedAPIs:
		return csvFailed(v1alpha1.CSVReasonCannotModifyStaticOperatorGroupProvidedAPIs, static, group.Name, "drop APIs, since "+rivals[0].String())
	case winner >= 0:
		return csvFailed(v1alpha1.CSVReasonInterOperatorGroupOwnerConflict, conflict, rivals[winner])
	default:
		return csvPending(v1alpha1.CSVReasonRequirementsUnknown, "waiting for a later claim to be withdrawn: %s", rivals[0])
	}
}

// groupRivals returns the groups that contest any of apis, by namespace and name.
func (p *csvPass) groupRivals(group *operatorsv1.OperatorGroup, apis sets.Set[string]) []groupRival {
	var rivals []groupRival
	for _, other := range p.OperatorGroups {
		if other.Namespace == group.Namespace {
			continue
		}
		if contested := groupListedAPIs(other).Intersection(apis); len(contested) > 0 && p.groupsIntersect(group, other) {
			rivals = append(rivals, groupRival{other, contested})
		}
	}
	slices.SortFunc(rivals, func(a, b groupRival) int {
		return cmp.Or(cmp.Compare(a.group.Namespace, b.group.Namespace), cmp.Compare(a.group.Name, b.group.Name))
	})
	return rivals
}

// yieldsTo breaks the tie when two groups have listed an API at the same time.
// If both withdrew, both would find it free and claim it again, for ever.
// So a rival yields to csv if all its claimants are younger and have not started.
func (p *csvPass) yieldsTo(rival groupRival, csv *v1alpha1.ClusterServiceVersion) bool {
	if rival.group.Spec.StaticProvidedAPIs {
		return false
	}
	claimed := false
	for _, other := range csvOriginals(p.CSVs, rival.group.Namespace) {
		if apis, _ := groupAPIsOf(other); len(apis.Intersection(rival.apis)) == 0 {
			continue
		}
		older := cmp.Or(other.CreationTimestamp.Compare(csv.CreationTimestamp.Time), cmp.Compare(other.Namespace, csv.Namespace)) < 0
		if older || !csvUndecided(other) {
			return false
		}
		claimed = true
	}
	return claimed
}

// groupListedAPIs reads olm.providedAPIs.
func groupListedAPIs(group *operatorsv1.OperatorGroup) sets.Set[string] {
	apis := sets.New[string]()
	for api := range strings.SplitSeq(group.Annotations[operatorsv1.OperatorGroupProvidedAPIsAnnotationKey], ",") {
		if strings.Count(api, ".") >= 2 {
			apis.Insert(strings.ReplaceAll(api, " ", ""))
		}
	}
	return apis
}

// groupAPIsOf returns the APIs that csv owns, as [groupListedAPIs] would read
// them back, and apart from them those that it would not.
func groupAPIsOf(csv *v1alpha1.ClusterServiceVersion) (apis sets.Set[string], unlistable []string) {
	apis = sets.New[string]()
	add := func(kind, version, group string) {
		if api := kind + "." + version + "." + group; strings.Contains(api, ",") {
			unlistable = append(unlistable, api)
		} else {
			apis.Insert(strings.ReplaceAll(api, " ", ""))
		}
	}
	for _, crd := range csv.Spec.CustomResourceDefinitions.Owned {
		if _, group, ok := strings.Cut(crd.Name, "."); ok {
			add(crd.Kind, crd.Version, group)
		}
	}
	for _, service := range csv.Spec.APIServiceDefinitions.Owned {
		add(service.Kind, service.Version, service.Group)
	}
	return apis, unlistable
}
