package solver_test

import (
	"context"
	"fmt"

	"github.com/opsolve/opsolve/solver"
)

func ExampleProblem() {
	ctx := context.Background()
	var p solver.Problem
	tea, water, kettle, toast := p.NewVar(), p.NewVar(), p.NewVar(), p.NewVar()
	drink, boil, oneSocket, eat := p.NewRule(), p.NewRule(), p.NewRule(), p.NewRule()
	p.Require(drink, tea, water) // tea, if possible
	p.Depend(boil, tea, kettle)
	p.AtMostOne(oneSocket, kettle, toast)
	p.Require(eat, toast)

	solution, err := p.Solve(ctx)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("tea:", solution.Has(tea), "water:", solution.Has(water))

	why, _, _ := solution.PassedOver(ctx, drink) // it fails only if the context ends
	names := map[solver.Rule]string{boil: "tea needs the kettle", oneSocket: "there is one socket", eat: "toast is required"}
	for _, rule := range why.Rules {
		fmt.Println(names[rule])
	}
	// Output:
	// tea: false water: true
	// tea needs the kettle
	// there is one socket
	// toast is required
}
