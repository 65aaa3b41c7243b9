package main

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func newRoot(c console) *cobra.Command {
	root := &cobra.Command{
		Use:   "opsolve",
		Short: "Resolve the dependencies of Kubernetes operators",
		Long: `Opsolve gives the answers of Operator Lifecycle Manager (OLM v0) from files:
what would be installed, or why nothing can be and what would fix it.

Exit status: 0 all is well; 1 something cannot be resolved, or check found an
error; 2 bad usage, bad input or an unreadable catalog.`,
		Example: `  kubectl get subscriptions.operators.coreos.com,csv,operatorgroups,catalogsources -A -o yaml > cluster.yaml
  opsolve resolve -f cluster.yaml --catalog olm/main=catalog/`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(c.stdin)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})

	global := root.PersistentFlags().StringSlice("global-namespace", []string{"olm", "openshift-marketplace"},
		"a `NAMESPACE` whose catalogs every namespace sees (repeats)")
	newJob := func() *job { return &job{console: c, globalNamespaces: global} }
	root.AddCommand(
		newResolveCommand(newJob()),
		newPlanCommand(newJob()),
		newPathCommand(newJob()),
		newCheckCommand(newJob()),
		newPackagesCommand(newJob()),
		&cobra.Command{
			Use:   "version",
			Short: "Print the version",
			Args:  cobra.NoArgs,
			Run:   func(*cobra.Command, []string) { fmt.Fprintln(c.stdout, "opsolve version", version()) },
		},
	)
	// Cobra would answer a shell that it does not know with help, and exit status 0.
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func flagsOnly(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes only flags, but got %q: give cluster objects with -f, and catalogs with --catalog", cmd.Name(), args[0])
	}
	return nil
}

// A job is one run of a command, with the flags that all commands share.
type job struct {
	console
	globalNamespaces *[]string

	files     []string
	catalogs  []string
	namespace string
	output    string
	timeout   time.Duration
}

// command completes cmd with the shared flags, and makes it run do. An exitStatus
// from do is passed on, and any other error is printed.
func (j *job) command(cmd *cobra.Command, outputs []string, do func(ctx context.Context, args []string) error) *cobra.Command {
	flags := cmd.Flags()
	flags.StringArrayVarP(&j.files, "filename", "f", nil, "cluster objects as YAML or JSON: the `PATH` of a file or folder, or - (repeats)")
	flags.StringArrayVar(&j.catalogs, "catalog", nil, "a catalog as `NAMESPACE/NAME=LOCATION`: a file, a folder or grpc://HOST:PORT (repeats)")
	flags.StringVarP(&j.namespace, "namespace", "n", "", "only this `NAMESPACE`; also that of objects which name none")
	flags.StringVarP(&j.output, "output", "o", outputText, "the `FORMAT`: "+strings.Join(outputs, ", "))
	flags.DurationVar(&j.timeout, "timeout", 0, "give up after this `DURATION`, such as 30s")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(outputs, cobra.ShellCompDirectiveNoFileComp)))

	if cmd.Args == nil {
		cmd.Args = flagsOnly
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !slices.Contains(outputs, j.output) {
			return fmt.Errorf("--output %s: %s prints %s", j.output, cmd.Name(), strings.Join(outputs, ", "))
		}
		if j.timeout < 0 {
			return fmt.Errorf("--timeout %s: it must not be negative", j.timeout)
		}
		ctx := cmd.Context()
		if j.timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, j.timeout)
			defer cancel()
		}
		err := do(ctx, args)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
			return fmt.Errorf("timed out after --timeout %s: %w", j.timeout, err)
		}
		return err
	}
	return cmd
}
