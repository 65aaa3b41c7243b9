package diagnose

import (
	"maps"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/resolver/manifest"
)

// noteManifests records which objects come from a repository, and which of them
// Input.Apply changes. OLM's statuses say nothing about a change that OLM has not seen.
func (c *cluster) noteManifests(before, apply *manifest.Objects) {
	c.manifests, c.changed = map[manifest.Ref]manifest.Place{}, map[Ref]bool{}
	for _, object := range olmObjects(before) {
		ref := manifest.Ref(refOf(object))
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
