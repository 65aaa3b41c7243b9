package cache

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/opsolve/opsolve/entity"
)

// The writer moves a and then b, so at any instant a is level with b or one ahead.
func TestBoardReadsAreOfOneInstant(t *testing.T) {
	var shown board
	move := func(generation uint64) {
		for _, namespace := range []string{"a", "b"} {
			shown.put(Status{Key: entity.CatalogKey{Namespace: namespace}, Generation: generation})
		}
	}
	move(0)

	const last = 50_000
	var readers sync.WaitGroup
	for _, namespaces := range [][]string{{"b", "a"}, nil} {
		readers.Go(func() {
			for b := uint64(0); b < last; {
				if snapshot, consistent := shown.read(namespaces); consistent {
					b = snapshot.sources[1].Generation
					if a := snapshot.sources[0].Generation; a != b && a != b+1 {
						assert.Failf(t, "mixed snapshot", "a is at %d and b at %d", a, b)
						return
					}
				}
			}
		})
	}
	for generation := range uint64(last) {
		move(generation + 1)
	}
	readers.Wait()
}
