package constraints

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/entity"
)

// sharingAnAPI yields, for each API that several items provide, the first of
// them with each of the others. It sorts, since a map of APIs would be most
// of what a small resolution allocates.
func sharingAnAPI(items []*Item) iter.Seq2[*Item, *Item] {
	return func(yield func(*Item, *Item) bool) {
		if len(items) < 2 {
			return
		}
		type claim struct{ item, api int32 }
		apiOf := func(c claim) *entity.API { return &items[c.item].Bundle.Provides[c.api] }
		claims := make([]claim, 0, 128)
		for i, it := range items {
			if it.Bundle != nil {
				for j := range it.Bundle.Provides {
					claims = append(claims, claim{int32(i), int32(j)})
				}
			}
		}
		slices.SortFunc(claims, func(a, b claim) int {
			if order := strings.Compare(apiOf(a).Kind, apiOf(b).Kind); order != 0 {
				return order // kinds differ sooner than groups
			}
			return cmp.Or(apiOf(a).Compare(*apiOf(b)), cmp.Compare(a.item, b.item))
		})
		first := 0
		for i := 1; i < len(claims); i++ {
			if *apiOf(claims[i]) != *apiOf(claims[first]) {
				first = i
			} else if !yield(items[claims[first].item], items[claims[i].item]) {
				return
			}
		}
	}
}
