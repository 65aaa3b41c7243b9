package resolvertest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/opsolve/opsolve/resolver/resolvertest"
)

func Example() {
	var t exampleT // in a test, its *testing.T
	f := resolvertest.New(t, `
		bundle oak 1.0.0
		bundle oak 2.0.0 replaces=1.0.0 requires=Queue
		bundle elm 1.0.0 provides=Queue
		csv oak 1.0.0
		subscription oak installed=1.0.0
	`)

	f.Fail("olm/main", errors.New("connection refused"))
	_, err := f.Resolve()
	fmt.Println(err)

	f.Recover("olm/main")
	result := f.Expect(`
		resolved
		install elm.v1.0.0
		upgrade oak.v1.0.0 to oak.v2.0.0
		subscription oak Upgrade
	`)
	fmt.Println(result.Changes[0].Image)
	// Output:
	// catalog olm/main cannot be read: connection refused
	// registry.example/elm:1.0.0
}

// exampleT is as much of a test as an example needs.
type exampleT struct{ testing.TB }

func (exampleT) Helper()                  {}
func (exampleT) Cleanup(func())           {}
func (exampleT) Context() context.Context { return context.Background() }
