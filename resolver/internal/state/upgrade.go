package state

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// An UnfinishedUpgrade is a replacement chain of two or more CSVs, the newest
// first. The newest has not succeeded, and the others are Replacing.
type UnfinishedUpgrade []*v1alpha1.ClusterServiceVersion

// UpgradeOf returns the unfinished upgrade that the named CSV is part of, if any.
func (ns Namespace) UpgradeOf(name string) (UnfinishedUpgrade, bool) {
	if ns.CSVIndex(name) < 0 || !ns.anyReplacing() {
		return nil, false
	}
	chains := ns.Chains()
	newest := chains.Newest(chains.CSV(name))
	if newest == nil || newest.Status.Phase == v1alpha1.CSVPhaseSucceeded {
		return nil, false
	}
	upgrade := UnfinishedUpgrade{newest}
	for _, older := range chains.Predecessors(newest) {
		if older.Status.Phase != v1alpha1.CSVPhaseReplacing {
			break
		}
		upgrade = append(upgrade, older)
	}
	return upgrade, len(upgrade) > 1 && slices.Contains(upgrade, chains.CSV(name))
}

func (ns Namespace) anyReplacing() bool {
	return slices.ContainsFunc(ns.CSVs, func(c CSV) bool { return c.Status.Phase == v1alpha1.CSVPhaseReplacing })
}

// New returns the CSV that the upgrade leads to.
func (u UnfinishedUpgrade) New() *v1alpha1.ClusterServiceVersion { return u[0] }

// Old returns the CSV that the upgrade started from.
func (u UnfinishedUpgrade) Old() *v1alpha1.ClusterServiceVersion { return u[len(u)-1] }

// OldStillRuns reports whether the operator's Deployment is known to belong to
// the old CSV. A new CSV takes it over on reaching the phase Installing.
func (u UnfinishedUpgrade) OldStillRuns() bool {
	return !slices.ContainsFunc(u[:len(u)-1], mayHaveInstalled)
}

func mayHaveInstalled(csv *v1alpha1.ClusterServiceVersion) bool {
	phase, history := csv.Status.Phase, csv.Status.Conditions
	if phase == v1alpha1.CSVPhaseInstalling || len(history) == 0 {
		return phase != v1alpha1.CSVPhaseNone && phase != v1alpha1.CSVPhasePending
	}
	return slices.ContainsFunc(history, func(c v1alpha1.ClusterServiceVersionCondition) bool {
		return c.Phase == v1alpha1.CSVPhaseInstalling || c.Phase == v1alpha1.CSVPhaseSucceeded
	})
}
