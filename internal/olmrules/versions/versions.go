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
	if i := strings.IndexAny(text, "-+"); i >= 0 {
		text = text[:i]
	}
	v, err := semver.ParseTolerant(text)
	if err != nil || !strings.Contains(text, ".") {
		return semver.Version{}, errors.New("it is not of the form MAJOR.MINOR or MAJOR.MINOR.PATCH")
	}
	return v, nil
}

// MaxOpenShift returns the olm.maxOpenShiftVersion among properties, or nil if
// there is none. The error is for a value that OLM rejects.
func MaxOpenShift(properties []entity.Property) (*semver.Version, error) {
	platform, _ := entity.NewBundle(entity.BundleSpec{Properties: properties}).Platform() // its error also covers other limits
	if platform.MaxOpenShiftDefect != "" {
		return nil, errors.New(platform.MaxOpenShiftDefect)
	}
	return platform.MaxOpenShift, nil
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
