package main

import (
	"slices"
	"strings"

	"github.com/opsolve/opsolve/cache"
	"github.com/opsolve/opsolve/cache/location"
	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/resolver/manifest"
)

// gaps is what a job needs to report, once, the input that it could not read.
type gaps struct {
	unread    []manifest.Unread            // kinds that the live cluster refused, until they are reported
	images    location.Map                 // the images of the live cluster's catalogs
	addresses map[entity.CatalogKey]string // the spec.address of the same catalogs
	printed   []string                     // catalog errors
}

// reportUnreadable prints the errors of catalogs, and a warning about the kinds
// that a live cluster refused. It prints nothing twice, even over several calls.
func (j *job) reportUnreadable(snapshot *cache.Snapshot) {
	for _, source := range snapshot.Sources() {
		if source.Err == nil {
			continue
		}
		if message := source.Err.Error() + j.adviseOnUnreachable(source.Key); !slices.Contains(j.printed, message) {
			j.printed = append(j.printed, message)
			j.complain(message)
		}
	}

	var reasons []string
	for _, unread := range j.unread {
		if !slices.ContainsFunc(j.printed, func(message string) bool { return strings.Contains(message, unread.Reason+";") }) {
			reasons = append(reasons, unread.Reason)
		}
	}
	if j.unread = nil; len(reasons) > 0 {
		j.complain("warning: the answer may be incomplete: " + strings.Join(reasons, "; "))
	}
}
