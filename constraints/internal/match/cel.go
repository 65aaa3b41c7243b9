package constraints

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/blang/semver/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"github.com/opsolve/opsolve/entity"
)

// Limits on CEL. Costs are in CEL's own units, which do not depend on the
// machine. A usual rule costs about ten for each property of a bundle.
const (
	maxCostPerBundle     = 200_000
	maxCostPerScan       = 2_000_000 // and scanCostPerBundle for each bundle in the scan
	scanCostPerBundle    = 500
	maxRuleTextPerBundle = 16 << 10
)

// A ruleError refuses the bundle that has the rule.
type ruleError struct{ rule, fault string }

func (e *ruleError) Error() string { return fmt.Sprintf("CEL rule %#.120q %s", e.rule, e.fault) }

// A program is a compiled rule, or why there is none.
type program struct {
	cel.Program
	err error
}

var celEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("properties", cel.ListType(cel.MapType(cel.StringType, cel.DynType))),
		cel.Function("semver_compare", cel.Overload("semver_compare_dyn_dyn",
			[]*cel.Type{cel.DynType, cel.DynType}, cel.IntType, cel.BinaryBinding(compareVersions))),
	)
})

// compareVersions is as tolerant as OLM's: it takes "v1.2", and numbers.
func compareVersions(a, b ref.Val) ref.Val {
	left, leftErr := semver.ParseTolerant(fmt.Sprint(a.Value()))
	right, rightErr := semver.ParseTolerant(fmt.Sprint(b.Value()))
	if err := errors.Join(leftErr, rightErr); err != nil {
		return types.WrapErr(err)
	}
	return types.Int(left.Compare(right))
}

func compile(rule string) program {
	env, err := celEnvironment()
	if err != nil {
		return program{err: err}
	}
	ast, issues := env.Compile(rule)
	if errs := issues.Errors(); len(errs) > 0 {
		return program{err: &ruleError{rule, fmt.Sprintf("does not compile: %.200s", errs[0].Message)}}
	}
	if !ast.OutputType().IsExactType(cel.BoolType) {
		return program{err: &ruleError{rule, "is not of type bool"}}
	}
	compiled, err := env.Program(ast, cel.CostLimit(maxCostPerBundle), cel.InterruptCheckFrequency(256))
	if err != nil {
		return program{err: &ruleError{rule, fmt.Sprintf("does not compile: %.200s", err)}}
	}
	return program{Program: compiled}
}

// rulesIn appends the CEL rules of r and of its parts.
func rulesIn(r *entity.Requirement, rules []string) []string {
	if r.Kind == entity.RequireCEL {
		return append(rules, r.Rule)
	}
	for _, part := range r.Parts {
		rules = rulesIn(part, rules)
	}
	return rules
}

// A test tries one requirement on a number of bundles, within a budget.
// Once err is set, its verdicts mean nothing.
type test struct {
	ctx         context.Context
	requirement *entity.Requirement
	programs    map[string]program
	budget      uint64
	spent       uint64
	err         error
}

func (x *index) newTest(ctx context.Context, r *entity.Requirement, bundles int) (test, error) {
	t := test{ctx: ctx, requirement: r, budget: maxCostPerScan + scanCostPerBundle*uint64(bundles)}
	for _, rule := range rulesIn(r, nil) {
		if err := ctx.Err(); err != nil {
			return test{}, err
		}
		compiled, ok := x.programs.get(rule)
		if !ok {
			const bytesPerCharacter = 200
			compiled = compile(rule)
			x.programs.put(rule, compiled, bytesPerCharacter*len(rule))
		}
		if compiled.err != nil {
			return test{}, compiled.err
		}
		if t.programs == nil {
			t.programs = map[string]program{}
		}
		t.programs[rule] = compiled
	}
	return t, nil
}

func (t *test) passes(b *entity.Bundle) bool { return t.requirement.Passes(b, t.evaluate) }

// evaluate runs a rule. An error in the rule, such as a missing key, is false.
func (t *test) evaluate(rule string, b *entity.Bundle) bool {
	if t.err != nil {
		return false
	}
	verdict, details, err := t.programs[rule].ContextEval(t.ctx, map[string]any{"properties": celProperties(b)})
	if cost := details.ActualCost(); cost != nil {
		t.spent += *cost
	}
	stopped, _ := errors.AsType[interpreter.EvalCancelledError](err)
	switch {
	case t.ctx.Err() != nil:
		t.err = t.ctx.Err()
	case stopped.Cause == interpreter.CostLimitExceeded:
		t.err = &ruleError{rule, fmt.Sprintf("passes the cost limit of %d for one bundle", maxCostPerBundle)}
	case t.spent > t.budget:
		t.err = &ruleError{rule, fmt.Sprintf("passes the cost limit of %d for one catalog", t.budget)}
	}
	return err == nil && verdict == types.True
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
