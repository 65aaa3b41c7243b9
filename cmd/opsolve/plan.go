package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/lifecycle"
	"github.com/opsolve/opsolve/resolver/manifest"
)

func newPlanCommand(j *job) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan -f PATH --catalog NAMESPACE/NAME=LOCATION",
		Short: "Say what a controller should write next",
		Long: `Plan prints the writes that a controller would make next in each namespace that
has a Subscription or a CSV. It makes none. Some writes lead to more: a new
InstallPlan gets its steps once it exists.

--kube-version is also the server's version, for a CSV's minKubeVersion.`,
		Example: `  kubectl get subscriptions.operators.coreos.com,installplans,csv,operatorgroups,catalogsources,crd -A -o yaml > cluster.yaml
  opsolve plan -f cluster.yaml --catalog olm/main=catalog/ -n demo
  opsolve plan -f cluster.yaml --catalog olm/main=catalog/ --adopt --split-plans --now 2030-01-01T00:00:00Z -o json`,
		Args: cobra.NoArgs,
	}
	var p planner
	flags := addPolicyFlags(cmd.Flags())
	cmd.Flags().BoolVar(&p.splitPlans, "split-plans", false, "make one InstallPlan for each group of changes that must happen together")
	now := cmd.Flags().String("now", "", "the `TIME` to write into objects, such as 2030-01-01T00:00:00Z (default: the present)")

	return j.command(cmd, []string{outputText, outputJSON}, func(ctx context.Context, _ []string) error {
		policy, err := flags.policy()
		if err != nil {
			return err
		}
		if p.now, err = parseNow(*now); err != nil {
			return err
		}
		if len(j.files) == 0 {
			return errNoObjects
		}
		if p.objects, err = j.readObjects(ctx); err != nil {
			return err
		}
		if p.cluster, err = j.loadCluster(ctx, p.objects, planRequests(p.objects, j.namespace), policy); err != nil {
			return err
		}
		plans, err := eachNamespace(ctx, p.cluster, p.plan)
		if err != nil {
			return err
		}

		if j.output == outputJSON {
			err = printJSON(j.console, "namespaces", plans)
		} else {
			err = j.print(plansText(plans))
		}
		if err != nil {
			return err
		}
		status := p.cluster.status
		for _, plan := range plans {
			status = max(status, plan.status)
		}
		return status
	})
}

func parseNow(text string) (time.Time, error) {
	if text == "" {
		return time.Now(), nil
	}
	now, err := time.Parse(time.RFC3339, text)
	if err != nil || now.IsZero() { // Kubernetes writes the zero time as null
		return now, fmt.Errorf("--now %s: it is not a time such as 2030-01-01T00:00:00Z", text)
	}
	return now, nil
}

// planRequests returns a request for each namespace that has a Subscription or
// a CSV, or for only the one that is named. That may have just an OperatorGroup,
// which still lists the APIs of a CSV that has gone.
func planRequests(objects *manifest.Objects, only string) []resolver.Request {
	var namespaces []string
	for _, sub := range objects.Subscriptions {
		namespaces = append(namespaces, sub.Namespace)
	}
	for _, csv := range objects.CSVs {
		namespaces = append(namespaces, csv.Namespace)
	}
	if len(objects.Request(only).OperatorGroups) > 0 {
		namespaces = append(namespaces, only)
	}
	slices.Sort(namespaces)

	var requests []resolver.Request
	for _, namespace := range slices.Compact(namespaces) {
		if only == "" || namespace == only {
			requests = append(requests, objects.Request(namespace))
		}
	}
	return requests
}

// A planner runs both halves of package lifecycle on objects from files.
type planner struct {
	objects    *manifest.Objects
	cluster    *cluster
	now        time.Time
	splitPlans bool
}

// A namespacePlan is the answer for one namespace.
type namespacePlan struct {
	Namespace string             `json:"namespace"`
	Actions   []lifecycle.Action `json:"actions"`
	// Failing names the Subscriptions that have ResolutionFailed once the
	// actions are made. It explains an exit status that no action does.
	Failing []string `json:"failing,omitempty"`

	status exitStatus
}

func (p *planner) plan(ctx context.Context, request resolver.Request) (*namespacePlan, error) {
	result, err := p.cluster.resolver.Resolve(ctx, request)
	if result == nil {
		return nil, err
	}
	objects := p.objects
	plan := &namespacePlan{Namespace: request.Namespace, Actions: []lifecycle.Action{}}
	plan.Actions = append(plan.Actions, lifecycle.Subscriptions(lifecycle.SubscriptionInput{
		Request:      request,
		Result:       result,
		InstallPlans: objects.InstallPlans,
		SplitPlans:   p.splitPlans,
	}, p.now)...)
	plan.Actions = append(plan.Actions, lifecycle.CSVs(lifecycle.CSVInput{
		Namespace:           request.Namespace,
		CSVs:                objects.CSVs,
		CSVFaults:           objects.CSVFaults,
		OperatorGroups:      objects.OperatorGroups,
		Namespaces:          objects.Namespaces,
		CRDs:                objects.CRDs,
		APIServices:         objects.APIServices,
		ServiceAccounts:     objects.ServiceAccounts,
		Roles:               objects.Roles,
		RoleBindings:        objects.RoleBindings,
		ClusterRoles:        objects.ClusterRoles,
		ClusterRoleBindings: objects.ClusterRoleBindings,
		KubeVersion:         request.Policy.KubeVersion,
	}, p.now)...)
	plan.noteFailures(request.Subscriptions, result.Outcome)
	return plan, nil
}

// noteFailures goes by the conditions, not by the outcome alone: a namespace in
// mid-upgrade has a conflict and is well, and one with no OperatorGroup resolves
// and is not.
func (n *namespacePlan) noteFailures(subs []*v1alpha1.Subscription, outcome resolver.Outcome) {
	written := map[string]*v1alpha1.Subscription{}
	for _, action := range n.Actions {
		if sub, ok := action.Object.(*v1alpha1.Subscription); ok {
			written[sub.Name] = sub
		}
	}
	for _, sub := range subs {
		if next := written[sub.Name]; next != nil {
			sub = next
		}
		if sub.Status.GetCondition(v1alpha1.SubscriptionResolutionFailed).Status == corev1.ConditionTrue {
			n.Failing = append(n.Failing, sub.Name)
		}
	}
	switch {
	case len(subs) > 0 && outcome == resolver.Errored:
		n.status = exitError
	case len(n.Failing) > 0:
		n.status = exitProblems
	}
}
