package main

import (
	"flag"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/test/internal/cases"
	"github.com/opsolve/opsolve/test/internal/generate"
	"github.com/opsolve/opsolve/test/internal/olm"
)

var denseFile = flag.String("dense", "", "give OLM the first case in `FILE`, in place of a generated one")

// BenchmarkDenseCommand compares the whole command on 30 coupled packages of
// 100 versions with OLM's resolver alone on the same shape with 20.
func BenchmarkDenseCommand(b *testing.B) {
	small := generate.Dense(20)
	if *denseFile != "" {
		all, err := cases.Read(*denseFile, "")
		require.NoError(b, err)
		require.NotEmpty(b, all)
		small = all[0]
	}
	objects, err := small.Objects(b.Context())
	require.NoError(b, err)
	peer, err := olm.New(small, objects)
	require.NoError(b, err)

	folder := b.TempDir()
	flags, err := generate.Dense(100).Write(folder)
	require.NoError(b, err)
	out, err := exec.Command("go", "build", "-o", folder, "github.com/opsolve/opsolve/cmd/opsolve").CombinedOutput()
	require.NoError(b, err, "%s", out)

	var theirs, ours time.Duration
	for b.Loop() {
		start := time.Now()
		out, _ := exec.Command(filepath.Join(folder, "opsolve"), append([]string{"resolve"}, flags...)...).Output() // one namespace fails
		ours += time.Since(start)
		require.Contains(b, string(out), "Fix:")

		start = time.Now()
		for _, request := range objects.Requests() {
			peer.Resolve(request)
		}
		theirs += time.Since(start)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "s-OLM")
	b.ReportMetric(ours.Seconds()/float64(b.N), "s-opsolve")
	b.ReportMetric(float64(theirs)/float64(ours), "x-speed")
}
