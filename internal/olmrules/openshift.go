package olmrules

import (
	"encoding/json"
	"fmt"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/csvbundle"
	"github.com/opsolve/opsolve/internal/olmrules/versions"
)

// MaxOpenShift returns the olm.maxOpenShiftVersion of an installed CSV, or nil
// if it has none. Like OLM, it reads only the annotation
// operatorframework.io/properties. On an error OLM blocks the cluster's upgrade.
func MaxOpenShift(csv *v1alpha1.ClusterServiceVersion) (*semver.Version, error) {
	text, annotated := csv.Annotations[csvbundle.PropertiesAnnotation]
	if !annotated {
		return nil, nil
	}
	var annotation struct {
		Properties []entity.Property `json:"properties"`
	}
	if json.Unmarshal([]byte(text), &annotation) != nil {
		return nil, fmt.Errorf("annotation %s is not a JSON list of properties", csvbundle.PropertiesAnnotation)
	}
	return versions.MaxOpenShift(annotation.Properties)
}

// BlocksOpenShiftUpgrade reports whether OLM holds a cluster at its current minor
// version because of csv: its limit is below the next minor version, or invalid.
// A CSV counts in any phase, with or without a Subscription, unless it is a copy.
func BlocksOpenShiftUpgrade(csv *v1alpha1.ClusterServiceVersion, current semver.Version) bool {
	if IsCopy(csv, csv.Annotations[v1alpha1.OperatorGroupNamespaceAnnotationKey]) {
		return false
	}
	limit, err := MaxOpenShift(csv)
	return err != nil || limit != nil && versions.CompareOpenShift(*limit, versions.NextOpenShift(current)) < 0
}
