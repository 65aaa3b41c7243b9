package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/opsolve/opsolve/resolver/live"
)

// completeWith makes a shell complete a flag with fixed values, and never with files.
func completeWith[T ~string](cmd *cobra.Command, flag string, values ...T) {
	choices := make([]string, len(values))
	for i, value := range values {
		choices[i] = string(value)
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// completeFlagValues completes the flags that have no fixed values by what their help
// calls the value. For example, "--write FOLDER" offers folders and "--to VERSION" nothing.
func completeFlagValues(cmd *cobra.Command) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("context", completeContexts))
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if _, done := cmd.GetFlagCompletionFunc(f.Name); done {
			return
		}
		switch value, _ := pflag.UnquoteUsage(f); value {
		case "", "FILE", "PATH", "CATALOG", "BUNDLE": // a switch has no value, and a shell offers files by itself
		case "FOLDER":
			cobra.CheckErr(cmd.MarkFlagDirname(f.Name))
		default:
			completeWith[string](cmd, f.Name)
		}
	})
}

func completeContexts(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	contexts, err := live.Kubeconfig{Path: cmd.Flag("kubeconfig").Value.String()}.Contexts()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return contexts, cobra.ShellCompDirectiveNoFileComp
}
