package realolm

import (
	"path/filepath"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/resolver"
)

// conflicts runs "opsolve resolve" on a dump of the namespace, once OLM is quiet.
func (s scene) conflicts() []resolver.Conflict {
	s.t.Helper()
	dump := filepath.Join(s.t.TempDir(), "dump.yaml")
	s.Kubectl("get subscriptions,clusterserviceversions,operatorgroups,catalogsources -o yaml > '" + dump + "'")
	type output struct {
		Namespaces []struct{ Conflicts []resolver.Conflict }
	}
	result, err := opsolve[output](s.t.Context(), append(s.catalogFlags(), "resolve", "--filename", dump, "--namespace", s.Name)...)
	require.NoError(s.t, err)
	require.Len(s.t, result.Namespaces, 1)
	return result.Namespaces[0].Conflicts
}

// fixes returns the fixes of the namespace's one conflict.
func (s scene) fixes() []resolver.Fix {
	s.t.Helper()
	conflicts := s.conflicts()
	require.Len(s.t, conflicts, 1)
	require.NotEmpty(s.t, conflicts[0].Fixes)
	return conflicts[0].Fixes
}

// fixThatEdits returns the first fix that makes an edit of that kind to the named object.
func (s scene) fixThatEdits(kind resolver.EditKind, name string) resolver.Fix {
	s.t.Helper()
	fixes := s.fixes()
	i := slices.IndexFunc(fixes, func(fix resolver.Fix) bool {
		return slices.ContainsFunc(fix.Edits, func(e resolver.Edit) bool { return e.Kind == kind && e.Name == name })
	})
	require.GreaterOrEqual(s.t, i, 0, "no fix has %s for %s: %+v", kind, name, fixes)
	return fixes[i]
}

// paste runs the commands of a fix.
func (s scene) paste(fix resolver.Fix) {
	s.t.Helper()
	s.t.Log(fix.Message)
	s.runInTurn(fix.Commands())
}

// pasteAndExpect runs a fix that promises a bundle, and waits for OLM to install that bundle.
func (s scene) pasteAndExpect(fix resolver.Fix, promised bundle) {
	s.t.Helper()
	require.Contains(s.t, fix.Message, promised.Version)
	s.paste(fix)
	s.awaitRunning(promised)
	require.Empty(s.t, s.conflicts())
}
