package api_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

// The command and all that it imports are type-checked from source, which takes
// seconds for a target where a first build takes minutes. ".ci/run cross" builds them.
func TestCommandTypeChecksForEveryTarget(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, architecture := range []string{"amd64", "arm64"} {
			t.Run(system+"/"+architecture, func(t *testing.T) {
				command, err := packages.Load(&packages.Config{
					Context: t.Context(),
					Dir:     "../..",
					Env:     append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture),
					Mode:    packages.LoadAllSyntax &^ packages.NeedTypesInfo,
				}, "./cmd/opsolve")
				require.NoError(t, err)
				require.Len(t, command, 1)
				packages.Visit(command, nil, func(p *packages.Package) { assert.Empty(t, p.Errors, p.ID) })
			})
		}
	}
}
