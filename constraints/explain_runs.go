package constraints

import (
	"fmt"
	"slices"

	"github.com/blang/semver/v4"

	"github.com/opsolve/opsolve/entity"
)

// maxRuns limits the runs that describe one set of versions.
const maxRuns = 4

// fillReleases sets a fact's Package, Versions and CSV from items of one package.
// The fact has room for one CSV, so further CSVs are listed by their versions.
func fillReleases(fact *Fact, items []*Item) {
	fact.Versions = runsOf(items)
	for _, it := range items {
		fact.Package = it.Bundle.Package
		switch {
		case it.CSV == nil || it.Bundle.Name == fact.CSV:
		case fact.CSV == "":
			fact.CSV = it.Bundle.Name
		case !slices.Contains(fact.Versions, it.Bundle.Version.String()):
			fact.Versions = append(fact.Versions, it.Bundle.Version.String())
		}
	}
}

// releasesOf groups items by package, in the order of their first mention.
// Each CSV stands alone, and stand-ins are left out.
func releasesOf(items []*Item) []Releases {
	var releases []Releases
	byPackage := map[string][]*Item{}
	for _, it := range items {
		switch {
		case it.CSV != nil:
			releases = append(releases, Releases{Package: it.Bundle.Package, CSV: it.Bundle.Name})
		case it.Entry != nil:
			if byPackage[it.Bundle.Package] == nil {
				releases = append(releases, Releases{Package: it.Bundle.Package})
			}
			byPackage[it.Bundle.Package] = append(byPackage[it.Bundle.Package], it)
		}
	}
	for i, r := range releases {
		if r.CSV == "" {
			releases[i].Versions = runsOf(byPackage[r.Package])
		}
	}
	return releases
}

func runsOf(items []*Item) []string {
	entries := make([]*entity.Entry, 0, len(items))
	for _, it := range items {
		if it.Entry != nil {
			entries = append(entries, it.Entry)
		}
	}
	return runs(entries)
}

// runs describes the versions of entries in a few strings, lowest first. A run
// such as "1.0.0 to 1.4.0" covers every version in between that the entries'
// channels offer. If that would exceed maxRuns, the last reads "5 of 2.0.0 to 2.9.0".
func runs(entries []*entity.Entry) []string {
	versions := sortedVersions(entries)
	var gaps []bool
	if len(versions) > 2 {
		gaps = gapsIn(versions, entries)
	}

	var folded []string
	for start := 0; start < len(versions); {
		end := start + 1
		for end < len(gaps) && !gaps[end] {
			end++
		}
		switch {
		case len(folded) == maxRuns-1 && end < len(versions):
			return append(folded, fmt.Sprintf("%d of %s to %s", len(versions)-start, versions[start], versions[len(versions)-1]))
		case end-start > 2 || end-start == 2 && len(folded) == maxRuns-1:
			folded = append(folded, versions[start].String()+" to "+versions[end-1].String())
			start = end
		default:
			folded = append(folded, versions[start].String())
			start++
		}
	}
	return folded
}

func sortedVersions(entries []*entity.Entry) []*semver.Version {
	versions := make([]*semver.Version, len(entries))
	for i, e := range entries {
		versions[len(entries)-1-i] = &e.Bundle.Version // channels mostly run from high to low
	}
	slices.SortStableFunc(versions, compareVersions)
	return slices.CompactFunc(versions, func(a, b *semver.Version) bool { return a.Equals(*b) && slices.Equal(a.Build, b.Build) })
}

func compareVersions(a, b *semver.Version) int { return a.Compare(*b) }

// gapsIn reports, for each of the sorted versions, whether the entries' channels
// offer another version just below it that is not in the list.
func gapsIn(versions []*semver.Version, entries []*entity.Entry) []bool {
	gaps := make([]bool, len(versions)+1)
	channels := map[*entity.Channel]bool{}
	for _, e := range entries {
		channels[e.Channel] = true
	}
	for channel := range channels {
		for _, e := range channel.Offered() {
			if i, found := slices.BinarySearchFunc(versions, &e.Bundle.Version, compareVersions); !found {
				gaps[i] = true
			}
		}
	}
	return gaps[:len(versions)]
}
