// Package versions parses and compares versions of Kubernetes and OpenShift as
// OLM does. It links no Kubernetes package.
package versions

import (
	"errors"
	"fmt"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/opsolve/opsolve/entity"
)

// ParseCluster parses the version of a cluster as a server or a person gives it,
// such as "v1.29.4-gke.100", "1.29+" or "4.14". A vendor's suffix is dropped, so
// that it does not count as a pre-release.
func ParseCluster(text string) (semver.Version, error) {
	release := withoutSuffix(text)
	v, err := semver.ParseTolerant(release)
	if err != nil || !strings.Contains(release, ".") {
		return semver.Version{}, errors.New("it is not of the form MAJOR.MINOR or MAJOR.MINOR.PATCH")
	}
	return v, nil
}

// ParseMinKube parses a CSV's spec.minKubeVersion. OLM needs all three numbers:
// a CSV that asks for "1.25" stays Pending on every cluster.
func ParseMinKube(text string) (semver.Version, error) {
	v, err := semver.ParseTolerant(text)
	if err != nil || strings.Count(withoutSuffix(text), ".") != 2 || text != strings.TrimSpace(text) {
		return semver.Version{}, fmt.Errorf("minKubeVersion %.100q is not of the form MAJOR.MINOR.PATCH", text)
	}
	return v, nil
}

func withoutSuffix(text string) string {
	if i := strings.IndexAny(text, "-+"); i >= 0 {
		return text[:i]
	}
	return text
}

// MaxOpenShift returns the olm.maxOpenShiftVersion among properties, or nil if
// there is none. 4.18, "4.18", "v4.18" and "4.18.0" are valid. A patch version,
// a pre-release or a second such property is an error.
func MaxOpenShift(properties []entity.Property) (*semver.Version, error) {
	var limit *semver.Version
	for _, property := range properties {
		if property.Type != entity.PropertyMaxOpenShift {
			continue
		}
		if limit != nil {
			return nil, fmt.Errorf("%s is given more than once", entity.PropertyMaxOpenShift)
		}
		text := strings.Trim(string(property.Value), `"`) // read as text, since the number 4.10 is 4.1
		v, err := semver.ParseTolerant(text)
		if err != nil || text == "" || v.Patch != 0 || len(v.Pre) > 0 {
			return nil, fmt.Errorf("%s %.100q is not of the form MAJOR.MINOR", entity.PropertyMaxOpenShift, text)
		}
		limit = &semver.Version{Major: v.Major, Minor: v.Minor}
	}
	return limit, nil
}

// CompareOpenShift orders two OpenShift versions by release. It ignores the
// patch version, and takes 4.23 and 5.0 for one release.
func CompareOpenShift(a, b semver.Version) int { return release(a).Compare(release(b)) }

// NextOpenShift returns the minor version that follows v: 4.23 after 4.22, and
// 5.1 after both 4.23 and 5.0.
func NextOpenShift(v semver.Version) semver.Version {
	next := release(v)
	next.Minor++
	return next
}

func release(v semver.Version) semver.Version {
	if v.Major == 4 && v.Minor == 23 {
		return semver.Version{Major: 5}
	}
	return semver.Version{Major: v.Major, Minor: v.Minor}
}

// KubernetesOf returns the minor version of Kubernetes that an OpenShift version
// ships, and whether that is known. It is known from 4.10 to 4.22.
func KubernetesOf(openShift semver.Version) (semver.Version, bool) {
	if openShift.Major != 4 || openShift.Minor < 10 || openShift.Minor > 22 {
		return semver.Version{}, false
	}
	return semver.Version{Major: 1, Minor: openShift.Minor + 13}, true
}

// MajorMinor formats v without its patch version, as in "4.18".
func MajorMinor(v semver.Version) string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }
