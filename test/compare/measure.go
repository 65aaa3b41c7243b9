package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/manifest"
	"github.com/opsolve/opsolve/test/internal/cases"
	"github.com/opsolve/opsolve/test/internal/olm"
)

const (
	// Each side's time is the median of this many calls, or of as many as start within the budget.
	calls  = 9
	budget = 250 * time.Millisecond
	// OLM gets this many more calls to give our answer, since map order breaks its ties.
	reruns = 10
)

var errNoPeer = errors.New("OLM cannot load the case")

// A job holds the namespaces to compare from one case.
type job struct {
	*cases.Case
	objects  *manifest.Objects
	requests []resolver.Request
}

// plan picks at most limit namespaces, evenly spread over all cases. Zero picks all.
func plan(ctx context.Context, all []*cases.Case, limit int) ([]job, error) {
	jobs, total := make([]job, len(all)), 0
	for i, c := range all {
		objects, err := c.Objects(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
		jobs[i] = job{c, objects, objects.Requests()}
		total += len(jobs[i].requests)
	}
	position := -1
	for i := range jobs {
		var picked []resolver.Request
		for _, request := range jobs[i].requests {
			if position++; limit == 0 || position*limit%total < limit {
				picked = append(picked, request)
			}
		}
		jobs[i].requests = picked
	}
	return slices.DeleteFunc(jobs, func(j job) bool { return len(j.requests) == 0 }), nil
}

// A row is the outcome for one namespace.
type row struct {
	name      string
	olm, ours measurement
	verdict   verdict
}

type verdict string

const (
	agreed    verdict = "agreed"
	recorded  verdict = "matched the recorded answer"
	onRerun   verdict = "agreed on a rerun"
	disagreed verdict = "disagreed"
)

func (j job) run(ctx context.Context, done func(row)) (err error) {
	peer, err := olm.New(j.Case, j.objects)
	if err != nil {
		return fmt.Errorf("%w: %w", errNoPeer, err)
	}
	ours, catalogs, err := j.Resolver(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, catalogs.Close()) }()

	for _, request := range j.requests {
		r := row{name: j.Name + "/" + request.Namespace}
		var result *resolver.Result
		r.ours = measure(func() { result, err = ours.Resolve(ctx, request) })
		if result == nil {
			return err
		}
		r.ours.answer = cases.AnswerOf(result)

		var answer cases.Answer
		r.olm = measure(func() { answer = peer.Resolve(request) })
		r.olm.answer = answer
		r.verdict = compareAnswers(r.ours.answer, answer, j.Want[request.Namespace], func() cases.Answer { return peer.Resolve(request) })
		done(r)
	}
	return nil
}

// compareAnswers says how our answer relates to OLM's. If they differ, it tries
// the recorded answer, and then OLM again, since OLM's answer can vary.
func compareAnswers(ours, theirs, want cases.Answer, rerun func() cases.Answer) verdict {
	switch {
	case ours.Equal(theirs):
		return agreed
	case ours.Equal(want):
		return recorded
	}
	for range reruns {
		if ours.Equal(rerun()) {
			return onRerun
		}
	}
	return disagreed
}

type cost struct {
	time  time.Duration
	bytes uint64 // allocated
}

type measurement struct {
	typical cost // the median time, and the mean bytes
	first   cost // with cold processor caches, and any index that it builds
	answer  cases.Answer
}

// measure times call, after collecting the other side's garbage.
func measure(call func()) measurement {
	var m measurement
	times := make([]time.Duration, 0, calls)
	runtime.GC()
	before := allocated()
	for begin := time.Now(); len(times) == 0 || len(times) < calls && time.Since(begin) < budget; {
		start := time.Now()
		call()
		times = append(times, time.Since(start))
		if len(times) == 1 {
			m.first = cost{times[0], allocated() - before}
		}
	}
	m.typical = cost{percentile(times, 50), (allocated() - before) / uint64(len(times))}
	return m
}

func allocated() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}
