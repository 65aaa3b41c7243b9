package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// nameAsPlugin makes the help say "kubectl opsolve" if the program's file is
// named kubectl-opsolve, which is how kubectl and oc find a plugin.
func nameAsPlugin(root *cobra.Command, program string) {
	if !strings.HasPrefix(filepath.Base(program), "kubectl-") {
		return
	}
	name := "kubectl " + root.Name()
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: name}
	for _, cmd := range append(root.Commands(), root) {
		cmd.Example = strings.ReplaceAll(cmd.Example, "  "+root.Name()+" ", "  "+name+" ")
	}
}
