package constraints

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// A claim is an item's hold on one of its APIs, or on its package.
type claim struct {
	name string // the kind, or the package
	item int32
	api  int32 // index in Provides; -1 for the package
}

// rivals yields, for each package or API that several items claim, the first of
// them with each of the others. It sorts, since a map of APIs would be most of
// what a usual resolution allocates.
func rivals(items []*Item) iter.Seq2[*Item, *Item] {
	return func(yield func(*Item, *Item) bool) {
		if len(items) < 2 {
			return
		}
		claims := make([]claim, 0, 64)
		for i, it := range items {
			if it.Bundle == nil {
				continue
			}
			if it.Bundle.Package != "" {
				claims = append(claims, claim{it.Bundle.Package, int32(i), -1})
			}
			for j, api := range it.Bundle.Provides {
				claims = append(claims, claim{api.Kind, int32(i), int32(j)})
			}
		}
		byThing := func(a, b claim) int {
			if order := cmp.Compare(len(a.name), len(b.name)); order != 0 {
				return order // the cheapest way to tell most apart
			}
			if order := strings.Compare(a.name, b.name); order != 0 {
				return order
			}
			if a.api < 0 || b.api < 0 {
				return cmp.Compare(a.api, b.api)
			}
			return items[a.item].Bundle.Provides[a.api].Compare(items[b.item].Bundle.Provides[b.api])
		}
		slices.SortFunc(claims, func(a, b claim) int { return cmp.Or(byThing(a, b), cmp.Compare(a.item, b.item)) })
		first := 0
		for i := 1; i < len(claims); i++ {
			if byThing(claims[first], claims[i]) != 0 {
				first = i
			} else if !yield(items[claims[first].item], items[claims[i].item]) {
				return
			}
		}
	}
}
