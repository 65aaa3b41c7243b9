package match

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"

	"github.com/opsolve/opsolve/entity"
)

// A Tester tests one requirement on a number of bundles, within a budget for
// CEL. It is not safe for concurrent use.
type Tester struct {
	ctx         context.Context
	requirement *entity.Requirement
	programs    map[string]program
	budget      uint64
	spent       uint64
	err         error
}

// NewTester compiles the rules of r, and sets a budget for that many bundles.
// The compiled rules are cached with the catalog cacheIn, unless it is nil.
// The error is a *RuleError or that of ctx.
func NewTester(ctx context.Context, cacheIn *entity.Catalog, r *entity.Requirement, bundles int) (Tester, error) {
	t := Tester{ctx: ctx, requirement: r, budget: maxCostPerScan + scanCostPerBundle*uint64(bundles)}
	for _, rule := range rulesIn(r, nil) {
		if err := ctx.Err(); err != nil {
			return Tester{}, err
		}
		compiled := compileCached(cacheIn, rule)
		if compiled.err != nil {
			return Tester{}, compiled.err
		}
		if t.programs == nil {
			t.programs = map[string]program{}
		}
		t.programs[rule] = compiled
	}
	return t, nil
}

func compileCached(cacheIn *entity.Catalog, rule string) program {
	if cacheIn == nil {
		return compile(rule)
	}
	programs := &indexOf(cacheIn).programs
	compiled, ok := programs.get(rule)
	if !ok {
		const bytesPerCharacter = 200
		compiled = compile(rule)
		programs.put(rule, compiled, bytesPerCharacter*len(rule))
	}
	return compiled
}

// Satisfies reports whether b satisfies the requirement. Check Err afterwards.
func (t *Tester) Satisfies(b *entity.Bundle) bool { return t.requirement.Passes(b, t.evaluate) }

// Err returns the *RuleError, or the error of the context, that stopped the
// Tester. If it is not nil, the results of Satisfies mean nothing.
func (t *Tester) Err() error { return t.err }

// evaluate runs a rule. An evaluation error, such as a missing key, counts as false.
func (t *Tester) evaluate(rule string, b *entity.Bundle) bool {
	if t.err != nil {
		return false
	}
	value, details, err := t.programs[rule].ContextEval(t.ctx, map[string]any{"properties": celProperties(b)})
	if cost := details.ActualCost(); cost != nil {
		t.spent += *cost
	}
	stopped, _ := errors.AsType[interpreter.EvalCancelledError](err)
	switch {
	case t.ctx.Err() != nil:
		t.err = t.ctx.Err()
	case stopped.Cause == interpreter.CostLimitExceeded:
		t.err = &RuleError{rule, fmt.Sprintf("exceeds the cost limit of %d for one bundle", maxCostPerBundle)}
	case t.spent > t.budget:
		t.err = &RuleError{rule, fmt.Sprintf("exceeds the cost limit of %d for one catalog", t.budget)}
	}
	return err == nil && value == types.True
}

// celProperties returns a bundle's properties as a rule sees them.
func celProperties(b *entity.Bundle) []map[string]any {
	properties := make([]map[string]any, 0, len(b.Properties))
	for _, property := range b.Properties {
		var value any
		if json.Unmarshal(property.Value, &value, jsontext.AllowDuplicateNames(true)) == nil {
			properties = append(properties, map[string]any{"type": property.Type, "value": value})
		}
	}
	return properties
}
