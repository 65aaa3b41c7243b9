package realolm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/opsolve/opsolve/test/internal/controlplane"
	"github.com/opsolve/opsolve/test/internal/olmtest"
)

var (
	olm *olmtest.OLM
	// command is the path of the opsolve command.
	command string
)

func TestMain(m *testing.M) {
	// The tests mostly wait for OLM, so more run at once than there are cores.
	if err := flag.Set("test.parallel", "10"); err != nil {
		log.Fatal(err)
	}
	if err := runTests(m); err != nil {
		log.Fatal(err)
	}
}

func runTests(m *testing.M) (err error) {
	folder, err := os.MkdirTemp("", "opsolve-command-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	command = filepath.Join(folder, "opsolve")
	if output, err := exec.Command("go", "build", "-C", "../..", "-ldflags=-w", "-o", command, "./cmd/opsolve").CombinedOutput(); err != nil {
		return fmt.Errorf("building the command: %w\n%s", err, output)
	}
	olmtest.Main(m, &olm, controlplane.Options{})
	return nil
}

// opsolve runs the command and decodes the JSON that it prints. Exit status 1,
// which means that it found trouble in the cluster, is no error.
func opsolve[Output any](ctx context.Context, arguments ...string) (output Output, err error) {
	var stderr bytes.Buffer
	process := exec.CommandContext(ctx, command, append(arguments, "--output=json")...)
	process.Env, process.Stderr = []string{"KUBECONFIG=" + olm.Kubeconfig}, &stderr
	stdout, err := process.Output()
	if err != nil && process.ProcessState.ExitCode() != 1 {
		return output, fmt.Errorf("opsolve %v: %w\n%s%s", arguments, err, stdout, &stderr)
	}
	err = json.Unmarshal(stdout, &output)
	return output, err
}
