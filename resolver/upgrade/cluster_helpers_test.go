package upgrade_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/resolvertest"
	"github.com/opsolve/opsolve/resolver/upgrade"
)

var (
	maxSetting  = regexp.MustCompile(`\bmax=(\S+)`)
	kubeSetting = regexp.MustCompile(`\bkube=(\S+)`)
)

// clusterOf returns a cluster that goes from 4.16 to the given version. The text is
// that of resolvertest, with these additions:
//
//	4.16,4.17: LINE   the line holds only on these versions
//	max=4.16          olm.maxOpenShiftVersion
//	kube=1.30.0       minKubeVersion (4.16 has Kubernetes 1.29)
//	manual            a line that makes the first Subscription Manual
func clusterOf(t *testing.T, to, text string) upgrade.Input {
	t.Helper()
	text = maxSetting.ReplaceAllString(text, `property='olm.maxOpenShiftVersion "$1"'`)
	text = kubeSetting.ReplaceAllString(text, `property='olm.csv.metadata {"minKubeVersion":"$1"}'`)
	cluster := upgrade.Input{From: "4.16", To: to, Catalogs: map[string]*cache.Snapshot{}}
	versions, err := upgrade.Versions(cluster.From, to)
	require.NoError(t, err)
	for _, version := range versions {
		var lines []string
		manual := false
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if only, rest, found := strings.Cut(line, ": "); line == "manual" {
				manual = true
			} else if !found {
				lines = append(lines, line)
			} else if slices.Contains(strings.Split(only, ","), version) {
				lines = append(lines, rest)
			}
		}
		f := resolvertest.New(t, strings.Join(lines, "\n"))
		cluster.Catalogs[version], err = f.Cache.Snapshot(t.Context())
		require.NoError(t, err)
		if version == cluster.From {
			if manual {
				f.Request.Subscriptions[0].Spec.InstallPlanApproval = v1alpha1.ApprovalManual
			}
			cluster.Namespaces = []resolver.Request{f.Request}
		}
	}
	return cluster
}

func planOf(t *testing.T, cluster upgrade.Input) *upgrade.Plan {
	t.Helper()
	plan, err := upgrade.PlanCluster(t.Context(), cluster, upgrade.Options{})
	require.NoError(t, err)
	return plan
}

// outlineOf gives a line for each move, blocker and warning of a namespace.
func outlineOf(ns upgrade.NamespacePlan) []string {
	lines := []string{string(ns.Verdict)}
	for _, m := range ns.Moves {
		what := strings.Join(slices.Concat(m.Via, []string{m.To}), " ")
		if m.Kind == upgrade.SetChannel {
			what = m.Subscription + " " + m.Channel
		}
		lines = append(lines, fmt.Sprint(m.Version, " ", m.Kind, " ", what))
	}
	for _, b := range ns.Blockers {
		lines = append(lines, fmt.Sprint(b.Version, " ", b.Kind, " ", b.CSV))
	}
	for _, w := range ns.Warnings {
		lines = append(lines, strings.TrimSpace(fmt.Sprint("warning ", w.Kind, " ", w.Subscription)))
	}
	return lines
}

// lockstep declares operators that each have a channel for each version, and that
// each require the same version of the next one. Only the first has a limit.
func lockstep(operators int) string {
	var text strings.Builder
	for i := range operators {
		for minor := 16; minor <= 20; minor++ {
			fmt.Fprintf(&text, "4.%d,4.%d,4.%d,4.%d,4.%d: ", minor, minor+1, minor+2, minor+3, minor+4)
			fmt.Fprintf(&text, "bundle op%d 4.%d.0 channel=stable-4.%[2]d skipRange='>=4.%d.0 <4.%[2]d.0'", i, minor, minor-1)
			if i+1 < operators {
				fmt.Fprintf(&text, " requires='op%d 4.%d.x'", i+1, minor)
			}
			if i == 0 {
				fmt.Fprintf(&text, " max=4.%d", minor+1)
			}
			text.WriteString("\n")
		}
		fmt.Fprintf(&text, "csv op%d 4.16.0\nsubscription op%[1]d channel=stable-4.16 installed=4.16.0\n", i)
	}
	return text.String()
}
