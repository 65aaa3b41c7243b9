package main

import "github.com/spf13/cobra"

// completeWith makes a shell complete a flag with fixed values.
func completeWith[T ~string](cmd *cobra.Command, flag string, values ...T) {
	choices := make([]string, len(values))
	for i, value := range values {
		choices[i] = string(value)
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}
