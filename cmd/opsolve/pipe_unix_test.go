//go:build unix

package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pipe returns the path of a named pipe that gives text after a delay, and then nothing.
func pipe(t *testing.T, delay time.Duration, text string) string {
	path := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	go func() {
		time.Sleep(delay)
		assert.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		for t.Context().Err() == nil { // a second reader finds the pipe drained
			if file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
				_ = file.Close()
			}
			time.Sleep(10 * time.Millisecond)
		}
	}()
	return path
}

func TestABrokenCatalogFromAPipeStaysBroken(t *testing.T) {
	broken := pipe(t, 0, `{"schema": "olm.package", "na`)
	slow := pipe(t, 500*time.Millisecond, packageJSONBlobs("oak", ""))
	got := opsolve(t, "packages --catalog olm/broken="+broken+" --catalog olm/same="+broken+" --catalog olm/slow="+slow, "")
	assert.Equal(t, exitError, got.status)
	assert.Contains(t, got.stdout, "oak")
	assert.Contains(t, got.stderr, "catalog olm/broken cannot be read")
	assert.Contains(t, got.stderr, "catalog olm/same cannot be read")
}
