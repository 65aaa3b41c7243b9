package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	demo        = "../../testdata/demo/"
	demoCatalog = " --catalog olm/main=" + demo + "catalog "
)

// An outcome is all that a run leaves behind.
type outcome struct {
	stdout, stderr string
	status         exitStatus
}

// opsolve runs a command line in process, away from any terminal.
func opsolve(t *testing.T, line, stdin string) outcome {
	return opsolveOn(t, console{stdin: strings.NewReader(stdin)}, line)
}

func opsolveOn(t *testing.T, c console, line string) outcome {
	args, err := shlex.Split(line)
	require.NoError(t, err)
	var stdout, stderr strings.Builder
	c.stdout, c.stderr = &stdout, &stderr
	status := run(t.Context(), args, c)
	return outcome{stdout.String(), stderr.String(), status}
}

// tempFile writes a file, and returns its path as a word of a command line.
func tempFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file.json")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return "'" + path + "'"
}

// jsonf formats JSON, with each argument as a JSON string.
func jsonf(format string, texts ...string) string {
	args := make([]any, len(texts))
	for i, text := range texts {
		args[i], _ = json.Marshal(text) // strings always marshal
	}
	return fmt.Sprintf(format, args...) + "\n"
}

func subscriptionJSON(namespace, pkg string) string {
	return jsonf(`{"apiVersion": "operators.coreos.com/v1alpha1", "kind": "Subscription", "metadata": {"namespace": %s, "name": %[2]s},
		"spec": {"name": %[2]s, "source": "main", "sourceNamespace": "olm"}}`, namespace, pkg)
}

// packageJSONBlobs returns a package of one bundle, whose further properties each end in a comma.
func packageJSONBlobs(name, properties string) string {
	return jsonf(`{"schema": "olm.package", "name": %[1]s, "defaultChannel": %[1]s}
		{"schema": "olm.channel", "package": %[1]s, "name": %[1]s, "entries": [{"name": %[1]s}]}
		{"schema": "olm.bundle", "package": %[1]s, "name": %[1]s, "image": %[1]s, "properties": [`, name) + properties +
		jsonf(`{"type": "olm.package", "value": {"packageName": %s, "version": "1.0.0"}}]}`, name)
}

func assertGolden(t *testing.T, name, actual string) {
	path := filepath.Join("testdata", name)
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(actual), 0o600))
	}
	assert.Equal(t, readText(t, path), actual, "scripts rely on this; to record an addition: go test ./cmd/opsolve -update")
}
