package resolvertest_test

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/resolver/resolvertest"
)

const upgrading = `
	bundle oak 1.0.0
	bundle oak 2.0.0 replaces=1.0.0 requires=Queue
	bundle elm 1.0.0 provides=Queue
	csv oak 1.0.0
	subscription oak installed=1.0.0
`

const upgraded = `
	resolved
	install   elm.v1.0.0

	upgrade   oak.v1.0.0 to oak.v2.0.0
	subscription oak Upgrade
`

// A recorder is a test whose failures are only noted.
type recorder struct {
	testing.TB
	failures string
}

func (r *recorder) Errorf(format string, args ...any) { r.failures += fmt.Sprintf(format, args...) }

func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

func failuresOf(t *testing.T, test func(testing.TB)) string {
	r := &recorder{TB: t}
	var running sync.WaitGroup
	running.Go(func() { test(r) })
	running.Wait()
	return r.failures
}

func TestFailuresAreReadable(t *testing.T) {
	for name, test := range map[string]struct {
		run  func(testing.TB)
		want []string
	}{
		"a difference": {
			func(tb testing.TB) {
				resolvertest.New(tb, upgrading).Expect("resolved\nupgrade oak.v1.0.0 to oak.v2.0.0\nsubscription oak AtHead")
			},
			[]string{"+install elm.v1.0.0\n", "-subscription oak AtHead\n", "+subscription oak Upgrade\n", "API Queue"},
		},
		"an unexpected conflict": {
			func(tb testing.TB) { resolvertest.New(tb, upgrading+"subscription yew").Expect(upgraded) },
			[]string{"-resolved\n", "+unsatisfiable\n", "give up on yew"},
		},
		"a bad line": {
			func(tb testing.TB) { resolvertest.New(tb, "\nbundle oak one") },
			[]string{`resolvertest: line 2: "bundle oak one": "one" is not a version`},
		},
		"an unknown catalog": {
			func(tb testing.TB) { resolvertest.New(tb, upgrading).Recover("olm/mian") },
			[]string{"no catalog olm/mian"},
		},
		"no result": {
			func(tb testing.TB) {
				f := resolvertest.New(tb, upgrading)
				require.NoError(tb, f.Cache.Close())
				f.Expect(upgraded)
			},
			[]string{"closed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			failures := failuresOf(t, test.run)
			for _, want := range test.want {
				assert.Contains(t, failures, want)
			}
		})
	}
}

func TestFailAndRecover(t *testing.T) {
	for name, warm := range map[string]bool{"before the first load": false, "after a load": true} {
		t.Run(name, func(t *testing.T) {
			f := resolvertest.New(t, upgrading)
			if warm {
				f.Expect(upgraded)
			}
			for i := range 50 {
				cause := fmt.Errorf("outage %d", i)
				f.Fail("olm/main", cause)
				f.Expect("error\nsubscription oak Failed")
				_, err := f.Resolve()
				require.ErrorIs(t, err, cause)
				failure, ok := errors.AsType[*cache.SourceError](err)
				require.True(t, ok)
				require.Equal(t, "olm/main", failure.Key.String())

				f.Recover("olm/main")
				f.Expect(upgraded)
			}
		})
	}
}
