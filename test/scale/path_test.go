package scale_test

import (
	"slices"
	"testing"

	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/upgrade"
	"github.com/opsolve/opsolve/test/internal/cases"
	"github.com/opsolve/opsolve/test/internal/generate"
)

func BenchmarkPath(b *testing.B) {
	subscriptions := growth{"more-subscriptions", func(times int) *cases.Case {
		return generate.Typical(generate.Shape{Packages: 1000, Namespaces: 4, Subscriptions: 30 * times})
	}}
	for _, g := range append(slices.Clone(growths), subscriptions) {
		b.Run(g.name, func(b *testing.B) {
			followAll := func(c *cases.Case) func() {
				w := newWorkload(b, c)
				return func() {
					for _, request := range w.requests {
						if path, err := upgrade.Follow(b.Context(), w.resolver, request); path == nil || path.Outcome == resolver.Errored {
							b.Error(err)
						}
					}
				}
			}
			reportRatio(b, followAll(g.at(1)), followAll(g.at(10)))
		})
	}
}
