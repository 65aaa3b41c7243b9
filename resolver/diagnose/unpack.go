package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/opsolve/opsolve/internal/kubectl"
	"github.com/opsolve/opsolve/resolver/internal/csvcheck"
)

// unpackLabel, on an unpack Job and its pods, holds the hash of the bundle's image.
const unpackLabel = "operatorframework.io/bundle-unpack-ref"

// An unpacking is a bundle that a Subscription waits for.
type unpacking struct {
	sub       *v1alpha1.Subscription
	bundle    string         // empty if unknown
	image     string         // likewise
	namespace string         // the catalog's, in which the Job runs
	jobs      []*batchv1.Job // those that have not succeeded

	message string // OLM's, if it has one
	failed  bool
	since   time.Time
	plan    *plan // set for OLM up to OpenShift 4.13, which unpacks after it has made the plan
	guessed bool  // nothing shows which Subscription's bundle it is
}

func findBundlesNotUnpacked(ns *namespace) []*draft {
	return mapped(slices.Concat(ns.unpackingsOfPlans(), ns.unpackingsOfSubscriptions()), ns.bundleNotUnpacked)
}

func (ns *namespace) bundleNotUnpacked(u unpacking) *draft {
	d := newDraft(refOf(u.sub), "The bundle %s of Subscription %s/%s is not unpacked.", cmp.Or(u.bundle, "image"), ns.name, u.sub.Name)
	if u.guessed {
		d.summary = fmt.Sprintf("A bundle for namespace %s is not unpacked.", ns.name)
		d.cite(d.object, "OLM puts this condition on every Subscription of the namespace; give the catalog or the Jobs to learn whose bundle it is")
	}
	d.halts(ns)
	if u.plan != nil {
		ns.aboutPlan(d, u.plan)
	}

	var trouble *podTrouble
	var failedJobs []*batchv1.Job
	for _, job := range u.jobs {
		u.image, u.since = cmp.Or(u.image, bundleImage(job)), earliest(u.since, firstSet(timeOf(job.Status.StartTime), job.CreationTimestamp.Time))
		trouble = cmp.Or(ns.jobTrouble(job), trouble)
		if failed := jobCondition(job, batchv1.JobFailed); failed != nil {
			u.failed, failedJobs = true, append(failedJobs, job)
			d.cite(refOf(job), joined("the Job failed", failed.Reason, failed.Message))
		} else {
			d.cite(refOf(job), "the Job has not finished")
		}
	}
	if !u.failed {
		d.grace = &grace{firstSet(u.since, u.sub.Status.LastUpdated.Time), ns.unpackTimeout(), "waits for its bundle to be unpacked"}
	}
	u.message, _, _ = strings.Cut(u.message, ". Auto-retry") // OLM's general advice follows
	d.cite(d.object, u.message)

	mend := "make sure that the nodes can pull " + cmp.Or(u.image, "the bundle's image") + " (the usual causes are credentials, a missing mirror and a wrong name)"
	switch {
	case trouble != nil:
		if trouble.report(d); trouble.isPull() {
			mend = ns.pullAdvice(d, trouble)
		} else {
			mend = "mend what stops the Job's pod"
		}
	case u.failed:
		d.because("%s", cmp.Or(u.message, "Its Job failed"))
	default:
		d.because("Its Job has not finished in time")
	}
	if u.image != "" {
		d.cite(d.object, "the bundle's image is "+u.image)
		if trouble == nil && ns.digestOnlyMirror(u.image) != nil {
			mend = ns.pullAdvice(d, &podTrouble{image: u.image})
		}
	}
	d.suggest(ns.retryUnpacking(u, mend, failedJobs))
	return d
}

// retryUnpacking returns the fix that makes OLM unpack again, once a person has done what mend says.
func (ns *namespace) retryUnpacking(u unpacking, mend string, failedJobs []*batchv1.Job) Fix {
	edits := mapped(failedJobs, func(job *batchv1.Job) edit { return removeRef(refOf(job)) })
	if u.plan != nil && u.plan.phase == v1alpha1.InstallPlanPhaseFailed {
		if fixes := ns.replan(u.plan, "first "+mend+", and delete any failed unpack Job; then", edits...); len(fixes) > 0 {
			return fixes[0]
		}
	}
	if len(failedJobs) > 0 {
		return newFix(Safe, "first "+mend+"; then delete the failed Job, so that OLM unpacks the bundle again", append(edits, ns.wake())...)
	}
	if len(u.jobs) > 0 {
		return advice("%s; the Job is still trying", mend)
	}
	return newFix(Safe, "first "+mend+". If the first command lists a failed Job for it, delete that Job. Then annotate the Subscription, which makes OLM try again", ns.wake()).
		inspecting(kubectl.Line("-n", u.namespace, "get", "jobs", "--selector="+unpackLabel, "-o", "wide"))
}

// unpackTimeout returns how long OLM lets an unpack Job run.
func (ns *namespace) unpackTimeout() time.Duration {
	if group := ns.group(); group != nil {
		if timeout, err := time.ParseDuration(group.Annotations[csvcheck.UnpackTimeoutAnnotation]); err == nil && timeout > 0 {
			return timeout
		}
	}
	return unpackGrace
}
