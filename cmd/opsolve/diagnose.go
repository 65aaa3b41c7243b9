package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/internal/printable"
	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/diagnose"
	"github.com/opsolve/opsolve/resolver/live"
	"github.com/opsolve/opsolve/resolver/manifest"
)

// diagnoseFlags are the flags that only diagnose has.
type diagnoseFlags struct {
	apply, ignore    []string
	failOn, now      string
	openShiftVersion string
	verbose          bool
}

func newDiagnoseCommand(j *job) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diagnose",
		Short: "Find which operators are stuck, why, and what to type",
		Long: `Diagnose follows each stuck operator to its cause, and gives the commands that fix
it. With no flags it reads the current cluster and its catalogs. It also reads
dumps and must-gathers, with or without catalogs. It never changes a cluster.
Without --now, ages in a must-gather count from the time when it was gathered.

Exit status: 0; 1 if a finding reaches --fail-on; 2 for bad usage or input.`,
		Example: `  opsolve diagnose
  opsolve diagnose -f must-gather.tar.gz -o markdown
  opsolve diagnose -f cluster.yaml --catalog olm/main=catalog/ --apply repo/ --fail-on warning`,
	}
	var f diagnoseFlags
	flags := cmd.Flags()
	flags.StringArrayVar(&f.apply, "apply", nil, "diagnose as if the manifests at `PATH` were applied (repeats)")
	flags.StringArrayVar(&f.ignore, "ignore", nil, "leave out the findings of `KIND`, or KIND=NAMESPACE[/NAME] (repeats)")
	addNow(flags, &f.now)
	flags.StringVar(&f.openShiftVersion, "openshift-version", "", "the cluster runs this `VERSION` of OpenShift (default: its own)")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "also show what is in progress or harmless, and all evidence")
	addFailOn(cmd, &f.failOn)
	completeWith(cmd, "ignore", diagnose.Kinds()...)

	return j.command(cmd, []string{outputText, outputJSON, outputMarkdown}, func(ctx context.Context, _ []string) error {
		options, err := f.options(j)
		if err != nil {
			return err
		}
		input, err := f.input(ctx, j)
		if err != nil {
			return err
		}
		report, err := diagnose.Cluster(ctx, input, options)
		if err != nil {
			return err
		}

		j.adviseOnUnchecked(report, input.Catalogs)
		report.Verbose = f.verbose
		switch j.output {
		case outputJSON:
			err = printValue(j.console, report)
		case outputMarkdown:
			err = j.print(report.Markdown())
		case outputText:
			err = j.print(report.Text(j.color))
		}
		if err != nil {
			return err
		}
		status := j.reportBadCatalogFiles(input.Catalogs)
		if report.Reaches(diagnose.Severity(f.failOn)) {
			status = max(status, exitProblems)
		}
		return status
	})
}

// options checks the flags before any slow work begins.
func (f *diagnoseFlags) options(j *job) (diagnose.Options, error) {
	options := diagnose.Options{Namespace: j.namespace, GlobalNamespaces: j.globalNamespaces(), OpenShiftVersion: f.openShiftVersion}
	if err := checkFailOn(f.failOn); err != nil {
		return options, err
	}
	switch {
	case slices.Contains(f.apply, ""):
		return options, errors.New("--apply has an empty path")
	case slices.Contains(f.apply, "-") && slices.Contains(j.files, "-"):
		return options, errors.New("-f and --apply cannot both read standard input")
	}
	if err := (resolver.Policy{OpenShiftVersion: f.openShiftVersion}).Validate(); err != nil {
		return options, fmt.Errorf("--openshift-version: %w", err)
	}
	var err error
	options.Ignore, err = parseEach[diagnose.Ignore]("--ignore", f.ignore)
	return options, err
}

func (f *diagnoseFlags) input(ctx context.Context, j *job) (input diagnose.Input, err error) {
	if input.Now, err = parseNow(f.now); err != nil {
		return input, err
	}
	if len(f.apply) > 0 {
		if input.Apply, err = manifest.Read(ctx, manifest.Options{Namespace: j.namespace, Stdin: j.stdin}, f.apply...); err != nil {
			return input, fmt.Errorf("--apply: %w", err)
		}
		for _, warning := range input.Apply.Warnings {
			j.complain("warning: --apply: " + warning)
		}
	}
	j.needs = needs{purpose: live.ForDiagnosis, clusterByDefault: true}
	if input.Objects, err = j.readObjects(ctx); err != nil {
		return input, err
	}
	if f.now == "" && !input.Objects.CollectedAt.IsZero() {
		input.Now = input.Objects.CollectedAt
	}

	catalogs, err := j.loadCatalogs(ctx, j.catalogInput(input.Objects.Overlay(input.Apply), j.selectedNamespaces()))
	if err != nil {
		return input, err
	}
	input.Catalogs = catalogs.Snapshot
	return input, nil
}

// adviseOnUnchecked adds, to each catalog that the live cluster did not serve, the flag that supplies it.
func (j *job) adviseOnUnchecked(report *diagnose.Report, snapshot *cache.Snapshot) {
	for i, unchecked := range report.Unchecked {
		if status, _ := snapshot.Lookup(unchecked.Catalog); status.Err != nil {
			report.Unchecked[i].Reason += printable.Line(j.adviseOnUnreachable(unchecked.Catalog))
		}
	}
}

// reportBadCatalogFiles prints the errors of the files that --catalog names, which
// are bad input. Any other catalog that cannot be read only leaves things unchecked.
func (j *job) reportBadCatalogFiles(snapshot *cache.Snapshot) exitStatus {
	status := exitOK
	for _, source := range snapshot.Sources() {
		if where := string(j.locations[source.Key]); source.Err != nil && where != "" && !strings.Contains(where, "://") {
			j.complain(source.Err.Error())
			status = exitError
		}
	}
	return status
}
