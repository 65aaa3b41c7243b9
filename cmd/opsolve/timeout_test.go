package main

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pigeonholes returns a catalog in which "roost" needs one more pigeon than
// there are holes. Proving that impossible takes exponential time.
func pigeonholes() string {
	const holes = 30
	api := func(propertyType, kind string) string {
		return jsonf(`{"type": %s, "value": {"group": "example.com", "version": "v1", "kind": %s}},`, propertyType, kind)
	}
	var catalog strings.Builder
	var needs string
	for p := range holes + 1 {
		pigeon := fmt.Sprint("Pigeon", p)
		needs += api("olm.gvk.required", pigeon)
		for h := range holes {
			catalog.WriteString(packageJSONBlobs(fmt.Sprint("p", p, "h", h), api("olm.gvk", pigeon)+api("olm.gvk", fmt.Sprint("Hole", h))))
		}
	}
	return catalog.String() + packageJSONBlobs("roost", needs)
}

func TestTimeoutSaysWhatItWasDoing(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { assert.NoError(t, silent.Close()) }()
	endless, writer := io.Pipe()
	defer func() { assert.NoError(t, writer.Close()) }()
	hard := " --catalog olm/main=" + tempFile(t, pigeonholes()) + " -f " + tempFile(t, subscriptionJSON("demo", "roost"))

	for name, test := range map[string]struct{ line, doing string }{
		"standard input": {"resolve -f -", "reading cluster objects"},
		"a server":       {"packages --catalog olm/slow=grpc://" + silent.Addr().String() + demoCatalog, "loading catalogs olm/slow:"},
		"resolve":        {"resolve" + hard, "namespace demo: stopped while"},
		"path":           {"path" + hard, "step 1: namespace demo"},
		"check":          {"check" + hard, "checking package roost"},
	} {
		t.Run(name, func(t *testing.T) {
			// A busy machine may need longer to reach the part that never ends.
			var got outcome
			for timeout := 100 * time.Millisecond; timeout < 10*time.Second && !strings.Contains(got.stderr, test.doing); timeout *= 2 {
				got = opsolveOn(t, console{stdin: endless}, fmt.Sprint(test.line, " --timeout ", timeout))
			}
			assert.Equal(t, exitError, got.status)
			assert.Empty(t, got.stdout)
			assert.Contains(t, got.stderr, "timed out after --timeout")
			assert.Contains(t, got.stderr, test.doing)
		})
	}
}
