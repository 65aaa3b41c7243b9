package solver_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/opsolve/opsolve/solver"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func Example() {
	var p solver.Problem
	names := []string{"app 2", "app 1", "lib 2", "lib 1"}
	app2, app1, lib2, lib1 := p.NewVar(), p.NewVar(), p.NewVar(), p.NewVar()

	wantApp := p.NewRule()
	p.Require(wantApp, app2, app1)
	p.Require(p.NewRule(), lib1)
	p.Depend(p.NewRule(), app2, lib2)
	p.AtMostOne(p.NewRule(), lib2, lib1)

	solution, err := p.Solve(context.Background())
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, v := range solution.Chosen {
		fmt.Println(names[v])
	}
	why, _, _ := solution.PassedOver(context.Background(), wantApp)
	fmt.Println("app 2 is ruled out by rules", why.Rules)
	// Output:
	// app 1
	// lib 1
	// app 2 is ruled out by rules [1 2 3]
}

func TestMisuseIsAnError(t *testing.T) {
	broken := errors.New("broken")
	tests := []struct {
		name  string
		state func(p *solver.Problem)
		want  string
	}{
		{"foreign variable", func(p *solver.Problem) { p.Require(p.NewRule(), 7) }, "variable 7 does not belong to this problem"},
		{"negative variable", func(p *solver.Problem) { p.Forbid(p.NewRule(), -1) }, "variable -1 does not belong to this problem"},
		{"foreign rule", func(p *solver.Problem) { p.AtMostOne(3, p.NewVar()) }, "rule 3 does not belong to this problem"},
		{"Describe fails", func(p *solver.Problem) {
			p.Require(p.NewRule(), p.NewVar())
			p.Describe = func(solver.Var) error { return broken }
		}, "broken"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var p solver.Problem
			tt.state(&p)
			_, err := p.Solve(t.Context())
			require.ErrorContains(t, err, tt.want)
			_, err = p.Conflicts(t.Context())
			assert.ErrorContains(t, err, tt.want)
		})
	}
}

func TestOnlyWhatIsExploredIsDescribed(t *testing.T) {
	var p solver.Problem
	var described []solver.Var
	p.Describe = func(v solver.Var) error {
		described = append(described, v)
		return nil
	}
	first, second := p.NewVar(), p.NewVar()
	p.Require(p.NewRule(), first, second)

	_, err := p.Solve(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []solver.Var{first}, described)
}

func TestProblemCanGrowBetweenSolves(t *testing.T) {
	p := pigeonhole(3, 3)
	solution, err := p.Solve(t.Context())
	require.NoError(t, err)
	conflicts, err := p.Conflicts(t.Context())
	require.NoError(t, err)
	require.Empty(t, conflicts)

	ban := p.NewRule()
	for _, v := range []solver.Var{0, 1, 2} {
		p.Forbid(ban, v)
	}
	conflicts, err = p.Conflicts(t.Context())
	require.NoError(t, err)
	require.Len(t, conflicts, 1)
	assert.Contains(t, conflicts[0].Rules, ban)

	_, _, err = solution.PassedOver(t.Context(), ban)
	assert.ErrorContains(t, err, "has no Require clause")
}

// pigeonhole asks for a hole for each pigeon. With too few holes, the proof
// that it cannot be done grows exponentially.
func pigeonhole(pigeons, holes int) *solver.Problem {
	p := new(solver.Problem)
	for range holes {
		p.NewRule()
	}
	for range pigeons {
		var options []solver.Var
		for hole := range solver.Rule(holes) {
			options = append(options, p.NewVar())
			p.AtMostOne(hole, options[hole])
		}
		p.Require(p.NewRule(), options...)
	}
	return p
}

func TestHardProblemStopsWithItsContext(t *testing.T) {
	p := pigeonhole(30, 29)
	for range 2 { // the second run shows that a stopped search leaves nothing stale
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err := p.Solve(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		_, err = p.Conflicts(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		cancel()
	}
}

func TestLongSearchEnds(t *testing.T) {
	p := pigeonhole(9, 8)
	_, err := p.Solve(t.Context())
	require.ErrorIs(t, err, solver.ErrUnsatisfiable)
	conflicts, err := p.Conflicts(t.Context())
	require.NoError(t, err)
	require.Len(t, conflicts, 1)
	assert.Len(t, conflicts[0].Rules, 9+8, "every pigeon and every hole is needed")
}
