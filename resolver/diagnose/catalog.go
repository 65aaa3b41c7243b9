package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/opsolve/opsolve/internal/olmrules"
	"github.com/opsolve/opsolve/resolver/internal/wording"
)

// failingCatalog starts a finding about a catalog that stops every namespace which sees it.
func (c *cluster) failingCatalog(cat *catalog, trouble string) *draft {
	d := newDraft(cat.ref(), "Catalog %s %s.", cat.key, trouble)
	d.explains = []Ref{cat.ref()}
	for _, ns := range cat.viewers {
		d.halts(ns)
	}
	return d
}

// endCatalogFinding says what a failing catalog stops, and offers its deletion if nothing uses it.
func (c *cluster) endCatalogFinding(d *draft, cat *catalog) *draft {
	if len(cat.viewers) > 0 {
		where := wording.Count(len(cat.viewers), "namespace")
		if len(cat.viewers) == 1 {
			where = "namespace " + cat.viewers[0].name
		}
		d.because("Running operators go on, but OLM installs and upgrades nothing in %s", where)
	}
	if len(cat.blames) > 0 {
		d.cite(refOf(cat.blames[0].ns.failure.source), "ResolutionFailed: "+cat.blames[0].cause)
	}
	if cat.source == nil || isManifest(cat.source) || c.mayBeUsed(cat) {
		return d
	}
	edits := []edit{remove(cat.source)}
	for _, ns := range cat.viewers {
		edits = append(edits, ns.wake())
	}
	d.suggest(newFix(Safe, "delete the CatalogSource, since no Subscription that was read uses it", edits...))
	return d
}

// mayBeUsed reports whether a Subscription names the catalog, or could without our seeing it.
func (c *cluster) mayBeUsed(cat *catalog) bool {
	scope := cat.key.Namespace
	if slices.Contains(c.global, scope) {
		scope = "" // every namespace
	}
	return !c.objects.Collected(kindSubscription, scope) || slices.ContainsFunc(c.objects.Subscriptions, func(sub *v1alpha1.Subscription) bool {
		return olmrules.SubscribedCatalog(sub) == cat.key
	})
}

func findInvalidCatalog(c *cluster, cat *catalog) *draft {
	if cat.source == nil || cat.source.Status.Reason != v1alpha1.CatalogSourceSpecInvalidError {
		return nil
	}
	if _, err := olmrules.OriginOf(cat.source); err == nil && c.changed[cat.ref()] {
		return nil // the manifest corrects it
	}
	d := c.failingCatalog(cat, "has an invalid spec")
	d.because("OLM says: %s", cat.source.Status.Message)
	d.cite(cat.ref(), joined(string(cat.source.Status.Reason), cat.source.Status.Message))
	d.suggest(newFix(Safe, "correct the CatalogSource: sourceType grpc needs spec.image or spec.address, and sourceType configmap needs spec.configMap",
		byHand(cat.source, "spec", "sourceType")))
	return c.endCatalogFinding(d, cat)
}

func findUnreadableCatalog(c *cluster, cat *catalog) *draft {
	i := slices.IndexFunc(cat.blames, func(b namespaceBlame) bool { return !b.isAboutConnection() })
	if i < 0 || c.isGone(cat.key) || c.changed[cat.ref()] {
		return nil
	}
	cause := cat.blames[i].cause
	d := c.failingCatalog(cat, "answers, but OLM cannot read it")
	d.because("OLM says: %s", cause)
	d.cite(refOf(cat.blames[i].ns.failure.source), "ResolutionFailed: "+cause)
	if strings.Contains(cause, "larger than max") {
		d.suggest(advice("ask the catalog's author to publish its largest bundle as a bundle image: OLM accepts at most 4 MiB of inline objects for one bundle"))
	} else {
		d.suggest(advice(`ask the catalog's author to mend it, or point the CatalogSource at an earlier image; "opsolve check" finds most defects of a catalog`))
	}
	return c.endCatalogFinding(d, cat)
}

func findUnreachableCatalog(c *cluster, cat *catalog) *draft {
	if cat.source == nil {
		return c.unreachableByReport(cat)
	}
	status := cat.source.Status
	state, _ := connection(cat.source)
	podRefused := status.Reason == v1alpha1.CatalogSourceRegistryServerError || status.Reason == v1alpha1.CatalogSourceConfigMapError
	untried := state == "" && !podRefused && status.RegistryServiceStatus == nil // NotReconciled reports this
	if isReady(cat.source) || untried || c.changed[cat.ref()] {
		return nil
	}

	d := c.failingCatalog(cat, "is unreachable")
	if state != "" {
		d.cite(cat.ref(), fmt.Sprintf("the connection to %s is %s", cmp.Or(status.GRPCConnectionState.Address, cat.source.Spec.Address, "its Service"), state))
	}
	d.cite(cat.ref(), joined(string(status.Reason), status.Message))
	trouble := c.catalogPodTrouble(cat)
	d.allow(c.downSince(cat, trouble), "does not answer yet")
	switch {
	case strings.Contains(status.Message, "violates PodSecurity"):
		d.grace = nil
		d.because("Pod Security admission refuses its pod, whose rights come from spec.grpcPodConfig.securityContextConfig")
		d.suggest(podSecurityFix(cat.source))
	case podRefused && trouble == nil:
		d.because("OLM cannot start its pod: %s", status.Message)
		d.suggest(advice("remove what the message names, such as a missing ConfigMap, a quota or an admission policy; OLM keeps trying to create the pod"))
	case trouble != nil:
		trouble.report(d)
		d.suggest(c.catalogPodFix(d, cat.source, trouble))
	default:
		c.adviseOnConnection(d, cat, state)
	}
	return c.endCatalogFinding(d, cat)
}

// unreachableByReport judges a catalog whose CatalogSource was not collected, by what OLM tells Subscriptions.
func (c *cluster) unreachableByReport(cat *catalog) *draft {
	if c.isGone(cat.key) {
		return nil
	}
	var since time.Time
	var reports []Evidence
	for _, b := range cat.blames {
		if b.isAboutConnection() {
			since = earliest(since, b.ns.failure.since)
			reports = append(reports, Evidence{Object: refOf(b.ns.failure.source), Message: "ResolutionFailed: " + b.cause})
		}
	}
	for _, sub := range cat.users {
		if unhealthy := reportedUnhealthy(cat, sub); unhealthy != nil {
			since = earliest(since, timeOf(unhealthy.LastTransitionTime))
			reports = append(reports, Evidence{Object: refOf(sub), Message: string(unhealthy.Type) + ": " + unhealthy.Message})
		}
	}
	if len(reports) == 0 {
		return nil
	}
	d := c.failingCatalog(cat, "is unreachable")
	d.because("OLM says so, and the CatalogSource was not collected")
	d.evidence = reports[:1]
	if !since.IsZero() {
		d.allow(since, "does not answer yet")
	}
	d.suggest(advice("diagnose again with the CatalogSources and Pods of namespace %s, which show why it is down", cat.key.Namespace))
	return c.endCatalogFinding(d, cat)
}

// reportedUnhealthy returns the condition in which OLM tells a Subscription that its catalog is unhealthy, or nil.
func reportedUnhealthy(cat *catalog, sub *v1alpha1.Subscription) *v1alpha1.SubscriptionCondition {
	if c := condition(sub, v1alpha1.SubscriptionCatalogSourcesUnhealthy); c != nil && strings.Contains(c.Message, " "+cat.key.String()+" unhealthy") {
		return c
	}
	return nil
}

// downSince returns when a catalog stopped answering. OLM renews lastConnect at
// each failed attempt to connect, so any earlier sign of the outage wins.
func (c *cluster) downSince(cat *catalog, trouble *podTrouble) time.Time {
	_, lastChange := connection(cat.source)
	created := cat.source.CreationTimestamp.Time
	since := firstSet(lastChange, created)
	if trouble != nil {
		since = earliest(since, trouble.since)
	}
	for _, b := range cat.blames {
		since = earliest(since, b.ns.failure.since)
	}
	for _, sub := range cat.users {
		if unhealthy := reportedUnhealthy(cat, sub); unhealthy != nil {
			since = earliest(since, timeOf(unhealthy.LastTransitionTime))
		}
		if sub.Status.InstalledCSV == "" && sub.Status.CurrentCSV == "" {
			since = earliest(since, sub.CreationTimestamp.Time)
		}
	}
	return latest(since, created)
}

func (c *cluster) catalogPodTrouble(cat *catalog) *podTrouble {
	pods := filtered(in(cat.key.Namespace, c.objects.Pods), func(pod *corev1.Pod) bool { return pod.Labels["olm.catalogSource"] == cat.key.Name })
	return c.worstTrouble(cat.key.Namespace, pods, cat.key.Name+"-")
}

func podSecurityFix(source *v1alpha1.CatalogSource) Fix {
	if config := source.Spec.GrpcPodConfig; config != nil && config.SecurityContextConfig == v1alpha1.Restricted {
		return advice("securityContextConfig is restricted already, so this OLM is too old for the namespace's level: label namespace %s pod-security.kubernetes.io/enforce=baseline", source.Namespace)
	}
	return newFix(Safe, "run the catalog's pod with the restricted security context; an old SQLite index image must be rebuilt to run that way",
		patchSpec(source, fields{"grpcPodConfig": fields{"securityContextConfig": v1alpha1.Restricted}}))
}

func (c *cluster) catalogPodFix(d *draft, source *v1alpha1.CatalogSource, trouble *podTrouble) Fix {
	if (trouble.kind == pullDenied || trouble.kind == pullFailed) && c.digestOnlyMirror(trouble.image) != nil {
		return advice("%s; or name the mirror itself in spec.image", c.pullAdvice(d, trouble))
	}
	switch trouble.kind {
	case pullDenied:
		return newFix(Safe, "add a pull secret for "+registryOf(cmp.Or(trouble.image, source.Spec.Image))+" to the CatalogSource's spec.secrets", byHand(source, "spec", "secrets"))
	case pullFailed:
		return newFix(Safe, "correct spec.image, or let the nodes pull "+cmp.Or(trouble.image, source.Spec.Image), byHand(source, "spec", "image"))
	case outOfMemory:
		return advice("raise the memory limit that the namespace gives the pod, or set spec.grpcPodConfig.memoryTarget")
	case unschedulable:
		return advice("make room on a node, or set nodeSelector and tolerations in spec.grpcPodConfig")
	case crashing, cannotStart, notReady:
	}
	return advice("read why the pod fails, and mend that; OLM then connects by itself").inspecting(trouble.inspectCommand())
}

// adviseOnConnection words a catalog for which no pod shows a cause.
func (c *cluster) adviseOnConnection(d *draft, cat *catalog, state string) {
	if address := cat.source.Spec.Address; address != "" {
		d.because("OLM's connection to %s is %s", address, cmp.Or(state, "not open"))
		d.suggest(newFix(Safe, "start the catalog's server at "+address+", or correct spec.address; OLM reconnects by itself", byHand(cat.source, "spec", "address")))
		return
	}
	d.because("OLM's connection to its pod is %s", cmp.Or(state, "not open"))
	pods := podsCommand(cat.key.Namespace, "olm.catalogSource="+cat.key.Name)
	if !c.objects.Collected(kindPod, cat.key.Namespace) {
		d.cite(cat.ref(), "no failing pod is in the input, which may lack the Pods of namespace "+cat.key.Namespace)
	}
	d.suggest(advice("look at its pod; if that is Ready, let OLM's catalog-operator reach port 50051, which a NetworkPolicy, a proxy or DNS may prevent").inspecting(pods))
}
