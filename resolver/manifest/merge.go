package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
)

// merge makes one sorted set of objects from the content of all files.
func merge(contents []*content) (*Objects, error) {
	o := &Objects{}
	patches := sets.New[string]()
	for _, c := range contents {
		patches.Insert(c.patches...)
		o.Warnings = append(o.Warnings, c.warnings...)
	}

	var items []item
	for _, c := range contents {
		isPatch := c.file.InFolder() && patches.Has(absolute(c.file.Name))
		for _, it := range c.items {
			switch reason := it.whyPassedOver(isPatch); {
			case reason == "":
				items = append(items, it)
			case it.isOLM():
				o.warnf("%s: %s is passed over, since %s", it.place, it, reason)
			}
		}
	}
	// CatalogSources thus come before their ConfigMaps, and the order of the
	// input does not decide which of two namesakes is kept.
	slices.SortStableFunc(items, func(a, b item) int {
		if order := compareNames(a, b); order != 0 {
			return order
		}
		return bytes.Compare(a.text, b.text)
	})

	catalogs := sets.New[types.NamespacedName]()
	var kept item
	for i, it := range items {
		// A fault in what decides the answer is an error. Among the other
		// kinds, of which a repository has many, it is only worth a warning.
		decisive := it.isOLM() || it.kind == "ConfigMap" && catalogs.Has(types.NamespacedName{Namespace: it.GetNamespace(), Name: it.GetName()})
		if it.fault != nil {
			if decisive && it.kind != v1alpha1.ClusterServiceVersionKind {
				return nil, fmt.Errorf("%s: %s: %w", it.place, it, it.fault)
			}
			o.warnf("%s: %s is read only in part: %v", it.place, it, it.fault)
			o.noteCSVFault(it)
		}
		if it.isOLM() && validation.IsDNS1123Label(it.GetNamespace()) != nil {
			o.warnf("%s: %s: Kubernetes allows no namespace %.100q: use lower-case letters, digits and dashes", it.place, it, it.GetNamespace())
		}
		switch {
		case i == 0 || compareNames(kept, it) != 0:
			kept = it
			kinds[it.kind].add(o, it.object)
			if source, ok := it.object.(*v1alpha1.CatalogSource); ok {
				catalogs.Insert(types.NamespacedName{Namespace: source.Namespace, Name: source.Spec.ConfigMap})
			}
		case equality.Semantic.DeepEqual(kept.object, it.object):
		case decisive:
			return nil, fmt.Errorf("%s is given twice, with different content: at %s and at %s", it, min(kept.place, it.place), max(kept.place, it.place))
		default:
			o.warnf("%s: %s is passed over, since it differs from the one at %s", it.place, it, kept.place)
		}
	}
	slices.Sort(o.Warnings)
	o.Warnings = slices.Compact(o.Warnings)
	return o, nil
}

func (o *Objects) noteCSVFault(it item) {
	if it.kind != v1alpha1.ClusterServiceVersionKind {
		return
	}
	if o.CSVFaults == nil {
		o.CSVFaults = map[types.NamespacedName]error{}
	}
	o.CSVFaults[types.NamespacedName{Namespace: it.GetNamespace(), Name: it.GetName()}] = it.fault
}

func compareNames(a, b item) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

func (it item) isOLM() bool { return kinds[it.kind].group == olmGroup }

// whyPassedOver says why the item is not a whole object, if it is not.
func (it item) whyPassedOver(inPatchFile bool) string {
	var spec v1alpha1.SubscriptionSpec
	sub, isSubscription := it.object.(*v1alpha1.Subscription)
	if isSubscription && sub.Spec != nil {
		spec = *sub.Spec
	}
	switch {
	case isSubscription && it.fault == nil && spec.Package == "":
		return "it names no package (spec.name)"
	case isSubscription && it.fault == nil && spec.CatalogSource == "":
		return "it names no source (spec.source)"
	case inPatchFile:
		return "a kustomization names its file as a patch"
	case strings.Contains(it.GetNamespace()+it.GetName()+spec.Package+spec.Channel+spec.CatalogSource, "{{"):
		return "it is a template: render it first"
	case it.GetName() == "" && it.fault == nil:
		return "it has no metadata.name"
	default:
		return ""
	}
}

func (o *Objects) warnf(format string, args ...any) {
	o.Warnings = append(o.Warnings, fmt.Sprintf(format, args...))
}
