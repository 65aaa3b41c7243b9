package diagnose

import (
	"maps"
	"slices"
	"strings"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/resolver/manifest"
)

// noteManifests records which objects come from a repository, and which of them
// Input.Apply changes. OLM's statuses say nothing about a change that OLM has not seen.
func (c *cluster) noteManifests(before, apply *manifest.Objects) {
	c.manifests, c.changed = map[Ref]manifest.Place{}, map[Ref]bool{}
	for _, object := range olmObjects(before) {
		ref := refOf(object)
		if place, ok := before.Places[ref]; ok && isManifest(object) {
			c.manifests[ref] = place
		}
	}
	if apply == nil {
		return
	}
	maps.Copy(c.manifests, apply.Places)
	noteChanges(c.changed, before.Subscriptions, c.objects.Subscriptions, func(a, b *v1alpha1.Subscription) bool {
		return equality.Semantic.DeepEqual(a.Spec, b.Spec)
	})
	noteChanges(c.changed, before.CatalogSources, c.objects.CatalogSources, func(a, b *v1alpha1.CatalogSource) bool {
		return equality.Semantic.DeepEqual(a.Spec, b.Spec)
	})
	noteChanges(c.changed, before.OperatorGroups, c.objects.OperatorGroups, func(a, b *operatorsv1.OperatorGroup) bool {
		x, y := a.Spec, b.Spec
		x.UpgradeStrategy, y.UpgradeStrategy = a.UpgradeStrategy(), b.UpgradeStrategy() // the API server fills in the default
		return equality.Semantic.DeepEqual(x, y) && maps.Equal(a.Annotations, b.Annotations)
	})
}

// noteChanges marks each object of after that is new, or not the same as in before.
func noteChanges[T interface {
	comparable
	metav1.Object
}](changed map[Ref]bool, before, after []T, same func(a, b T) bool) {
	var none T
	for _, object := range after {
		if old := named(in(object.GetNamespace(), before), object.GetName()); old == none || !same(old, object) {
			changed[refOf(object)] = true
		}
	}
}

// sourceFiles names the manifest of each object that a finding is about.
func (c *cluster) sourceFiles(d *draft, f Finding) (evidence []Evidence) {
	about := slices.Concat([]Ref{f.Object}, mapped(d.evidence, func(e Evidence) Ref { return e.Object }), f.Affects)
	for _, fix := range f.Fixes {
		about = append(about, mapped(fix.Steps, func(s Step) Ref { return s.Object })...)
	}
	for _, ref := range about {
		if place, ok := c.manifests[ref]; ok {
			evidence = append(evidence, Evidence{Object: ref, Message: "defined in " + place.File, Place: place})
		}
	}
	return evidence
}

// manifestNote returns a sentence to append to a fix that edits what a manifest
// asks for, or "". A command would change the cluster and leave the manifest wrong.
func (c *cluster) manifestNote(fix Fix) string {
	for _, step := range fix.Steps {
		place, ok := c.manifests[step.Object]
		if ok && (step.Verb == Delete || strings.Contains(step.Command, `{"spec":`)) {
			return ". Make this change in " + place.File + ", and not only on the cluster"
		}
	}
	return ""
}
