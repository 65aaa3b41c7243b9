package diagnose

import (
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// findNotReconciled reports what OLM should have acted on, and no earlier finding explains.
func findNotReconciled(c *cluster) (drafts []*draft) {
	waiting := map[*namespace]bool{} // for a catalog that has no status
	for _, cat := range c.catalogs {
		if cat.source != nil && !isManifest(cat.source) && !c.explained[cat.ref()] && !c.changed[cat.ref()] && !isReady(cat.source) {
			d := c.failingCatalog(cat, "has no status")
			drafts = append(drafts, c.blameOLM(d, cat.source, cat.source.CreationTimestamp.Time))
			for _, ns := range cat.viewers {
				waiting[ns] = true
			}
		}
	}
	return append(drafts, inNamespaces(func(ns *namespace) (drafts []*draft) {
		for _, p := range ns.plans {
			drafts = appendDraft(drafts, ns.unreconciledPlan(p))
		}
		for _, csv := range notDeleted(ns.csvs) {
			drafts = appendDraft(drafts, ns.unreconciledCSV(csv))
		}
		if !waiting[ns] {
			for _, sub := range notDeleted(ns.subscriptions) {
				drafts = appendDraft(drafts, ns.unreconciledSubscription(sub))
			}
		}
		return drafts
	})(c)...)
}

func (ns *namespace) unreconciledPlan(p *plan) *draft {
	if p.object == nil || isManifest(p.object) || p.phase != v1alpha1.InstallPlanPhaseNone || ns.explained[p.ref] {
		return nil
	}
	d := newDraft(p.ref, "%s has no status.", p.ref)
	ns.aboutPlan(d, p)
	ns.blameOLM(d, p.object, p.since)
	// OLM writes a plan's steps only as it creates the plan, so a restored plan stays empty.
	d.fixes = append(ns.replan(p, "if OLM is running,"), d.fixes...)
	if len(p.subscriptions) == 0 {
		d.fixes = append([]Fix{newFix(Safe, "delete the plan, which has no steps and no Subscription", removeRef(p.ref))}, d.fixes...)
	}
	return d
}

func (ns *namespace) unreconciledCSV(csv *v1alpha1.ClusterServiceVersion) *draft {
	phase, successor := csv.Status.Phase, ns.chains.Successor(csv.Name)
	switch {
	case ns.explained[refOf(csv)] || phase == v1alpha1.CSVPhaseNone && isManifest(csv):
		return nil
	case successor != nil && (!hasSucceeded(successor) || ns.chains.Successor(successor.Name) != nil):
		return nil // the newest CSV of the chain has the finding
	case phase == v1alpha1.CSVPhaseSucceeded && successor == nil:
		return nil
	}

	var d *draft
	since := firstSet(timeOf(csv.Status.LastTransitionTime), csv.CreationTimestamp.Time)
	switch {
	case successor != nil:
		d = ns.newCSVDraft(csv, "is still there, although "+successor.Name+" has replaced it")
		d.halts(ns)
		since = latest(since, timeOf(successor.Status.LastTransitionTime))
	case phase == v1alpha1.CSVPhaseReplacing:
		d = ns.newCSVDraft(csv, "is Replacing, but no CSV replaces it")
		d.because("OLM never makes such a CSV Succeeded again, and no longer repairs its Deployments")
		d.suggest(newFix(Safe, "subscribe to a channel that upgrades it, and make OLM look again", ns.wake()))
		for _, sub := range ns.linkedBy[csv.Name] {
			since = latest(since, sub.Status.LastUpdated.Time)
		}
	case phase == v1alpha1.CSVPhaseNone:
		d = ns.newCSVDraft(csv, "has no status")
	default:
		d = ns.newCSVDraft(csv, "does not leave the phase "+string(phase))
		d.because("Its status is: %s", csvStatus(csv))
		if hasReason(csv, v1alpha1.CSVReasonRequirementsNotMet) {
			d.because("But the objects that were collected meet those requirements")
		}
	}
	ns.blameOLM(d, csv, since)
	if isManifest(csv) {
		d.grace = nil
		ns.allowCSV(d, csv, "waits for OLM to act on it", nil)
	}
	return d
}

func (ns *namespace) unreconciledSubscription(sub *v1alpha1.Subscription) *draft {
	_, unpacking := ns.unpackCondition()
	if sub.Status.State != v1alpha1.SubscriptionStateNone || isManifest(sub) || ns.explained[refOf(sub)] || ns.halted() ||
		unpacking != nil || condition(sub, v1alpha1.SubscriptionResolutionFailed) != nil || ns.linkedCSV(sub) != nil {
		return nil
	}
	d := newDraft(refOf(sub), "%s has no state.", refOf(sub))
	d.affects = []Ref{d.object}
	since := sub.CreationTimestamp.Time
	if sub.Status.InstallPlanGeneration > 0 || sub.Status.InstalledCSV != "" {
		since = latest(since, sub.Status.LastUpdated.Time) // it had a state, which was reset
	}
	var uncollected []string
	for _, kind := range []string{kindOperatorGroup, kindCatalogSource, kindInstallPlan, kindCSV} {
		scope := ns.name
		if kind == kindCatalogSource {
			scope = sub.Spec.CatalogSourceNamespace
		}
		if !ns.objects.Collected(kind, scope) {
			uncollected = append(uncollected, kind+"s")
		}
	}
	if len(uncollected) > 0 {
		d.because("The cause may be among the %s, of which the input has none", few(uncollected))
	}
	return ns.blameOLM(d, sub, since)
}

// blameOLM ends a finding about an object that OLM has left alone since the given time.
func (c *cluster) blameOLM(d *draft, object metav1.Object, since time.Time) *draft {
	d.allow(since, "waits for OLM to act on it")
	if down := c.olmDeploymentsDown(d); len(down) > 0 {
		d.because("OLM's Deployment %s is not available", few(namesOf(down)))
		d.fixes = slices.Insert(d.fixes, 0, advice("get OLM's Deployment %s running again", down[0].Name).inspecting(kubectlObject(refOf(down[0])).Command("describe")))
		return d
	}
	d.suggest(newFix(Safe, "annotate the object, so that OLM looks at it again; if that does nothing, check that OLM's olm-operator and catalog-operator run, and read their logs", touch(object)))
	return d
}

// olmDeploymentsDown returns those of OLM's own Deployments that are not available, and cites the state of each.
func (c *cluster) olmDeploymentsDown(d *draft) (down []*appsv1.Deployment) {
	own := c.olmDeployments()
	if len(own) == 0 {
		d.cite(d.object, "OLM's own Deployments, olm-operator and catalog-operator, are not in the input, so it is unknown whether OLM is running")
	}
	for _, deployment := range own {
		if deployment.Status.AvailableReplicas > 0 || deployment.Status.ReadyReplicas > 0 {
			d.cite(refOf(deployment), "it is running")
			continue
		}
		available := deploymentCondition(deployment, appsv1.DeploymentAvailable)
		if available.Status == corev1.ConditionTrue { // as it is for a Deployment that was scaled to zero
			available.Reason, available.Message = "", "it is scaled to zero"
		}
		d.cite(refOf(deployment), joined("it has no available pod", available.Reason, available.Message))
		down = append(down, deployment)
	}
	return down
}

func isOLMDeployment(deployment *appsv1.Deployment) bool {
	return deployment.Name == "olm-operator" || deployment.Name == "catalog-operator"
}
