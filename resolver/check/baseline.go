package check

import (
	"context"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/entity"
)

// runAgainstBaseline runs the check, and drops the findings that the previous catalogs had too.
func (c *packageCheck) runAgainstBaseline(ctx context.Context) error {
	if err := c.run(ctx); err != nil || c.baseline == nil || len(c.findings) == 0 {
		return err
	}
	if err := c.baseline.run(ctx); err != nil {
		return err
	}
	had := make(map[identity]int, len(c.baseline.findings))
	for _, f := range c.baseline.findings {
		had[f.identity()]++
	}
	c.findings = slices.DeleteFunc(c.findings, func(f Finding) bool {
		id := f.identity()
		if had[id] == 0 {
			return false
		}
		had[id]--
		c.existing++
		return true
	})
	return nil
}

// An identity tells a finding of a package from its others, and survives
// unrelated changes. The message does not: it may name the head, which moves
// with each release.
type identity struct {
	kind                    entity.DefectKind
	severity                Severity
	channel, bundle, detail string
}

func (f Finding) identity() identity {
	id := identity{f.Kind, f.Severity, f.Channel, f.Bundle, f.cause}
	if f.Kind == Uninstallable { // of several conflicts, which one is described may vary
		id.detail = ""
	}
	if f.Kind == entity.MultipleHeads { // "it has 2 heads", so that a third is news
		id.detail, _, _ = strings.Cut(f.Message, ":")
	}
	return id
}
