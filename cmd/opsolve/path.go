package main

import (
	"github.com/spf13/cobra"

	"github.com/opsolve/opsolve/resolver"
	"github.com/opsolve/opsolve/resolver/upgrade"
)

func newPathCommand(j *job) *cobra.Command {
	return namespaceCommand[upgrade.Path]{
		answer:   upgrade.Follow,
		result:   func(path *upgrade.Path) *resolver.Result { return &path.Result },
		detailed: changesOnPath,
		text:     (*upgrade.Path).Text,
		dot:      (*upgrade.Path).DOT,
	}.attach(j, &cobra.Command{
		Use:   "path (--cluster | -f PATH --catalog NAMESPACE/NAME=LOCATION)",
		Short: "List every step to the end of each channel, and the images to mirror",
		Long: `Path resolves again and again, applying each step as a cluster would, until nothing
changes. It lists the steps, the images that they need, and why the path ends.`,
		Example: `  opsolve path --cluster
  opsolve path -f cluster.yaml --catalog olm/main=catalog/ -o json | jq -r '.namespaces[].images[]?'`,
	})
}

// changesOnPath returns the changes of all steps, whose related images the path lists.
func changesOnPath(path *upgrade.Path, _ resolver.Policy) []resolver.Change {
	var changes []resolver.Change
	for _, step := range path.Steps {
		changes = append(changes, step.Changes...)
	}
	return changes
}
