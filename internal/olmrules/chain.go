package olmrules

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// Chains indexes the replacement chains among one namespace's CSVs. During an
// upgrade from v1 to v2 both CSVs exist, and v2 names v1 in spec.replaces: v1 is
// the predecessor of v2, and v2 the successor of v1. No CSV replaces itself.
type Chains struct {
	byName    map[string]*v1alpha1.ClusterServiceVersion
	successor map[string]*v1alpha1.ClusterServiceVersion
}

// NewChains indexes csvs, which must be of one namespace and hold no copy or nil.
func NewChains(csvs []*v1alpha1.ClusterServiceVersion) Chains {
	c := Chains{
		byName:    make(map[string]*v1alpha1.ClusterServiceVersion, len(csvs)),
		successor: map[string]*v1alpha1.ClusterServiceVersion{},
	}
	for _, csv := range csvs {
		c.byName[csv.Name] = csv
		replaced := csv.Spec.Replaces
		if other := c.successor[replaced]; replaced != "" && replaced != csv.Name && (other == nil || csv.Name < other.Name) {
			c.successor[replaced] = csv
		}
	}
	return c
}

// CSV returns the named CSV, or nil.
func (c Chains) CSV(name string) *v1alpha1.ClusterServiceVersion { return c.byName[name] }

// Exists reports whether the named CSV exists. It suits [LinkedCSV].
func (c Chains) Exists(name string) bool { return c.byName[name] != nil }

// Successor returns the CSV that replaces the named one, or nil. Of several, it
// returns the first by name.
func (c Chains) Successor(name string) *v1alpha1.ClusterServiceVersion { return c.successor[name] }

// Predecessors returns the CSVs that csv replaces, directly or not, the nearest
// first. The list ends before a CSV that does not exist or that closes a cycle.
func (c Chains) Predecessors(csv *v1alpha1.ClusterServiceVersion) []*v1alpha1.ClusterServiceVersion {
	var chain []*v1alpha1.ClusterServiceVersion
	for previous := c.byName[csv.Spec.Replaces]; previous != nil; previous = c.byName[previous.Spec.Replaces] {
		if previous.Name == csv.Name || slices.Contains(chain, previous) {
			break
		}
		chain = append(chain, previous)
	}
	return chain
}

// Newest returns the last CSV of the chain that csv is in, which is csv itself
// if nothing replaces it. It returns nil if the chain is a cycle.
func (c Chains) Newest(csv *v1alpha1.ClusterServiceVersion) *v1alpha1.ClusterServiceVersion {
	for range len(c.successor) + 1 {
		next := c.successor[csv.Name]
		if next == nil {
			return csv
		}
		csv = next
	}
	return nil
}

// UpgradeFailed reports whether csv is Replacing and the newest CSV of its chain
// has Failed. Under the upgrade strategy TechPreviewUnsafeFailForward, OLM
// leaves such a CSV out of resolution.
func (c Chains) UpgradeFailed(csv *v1alpha1.ClusterServiceVersion) bool {
	if csv.Status.Phase != v1alpha1.CSVPhaseReplacing {
		return false
	}
	newest := c.Newest(csv)
	return newest != nil && newest.Status.Phase == v1alpha1.CSVPhaseFailed
}
