package resolver

import "github.com/opsolve/opsolve/resolver/internal/remedy"

// SetShortcuts lets a test compare the shortcuts of explanation with the plain path.
func (r *Resolver) SetShortcuts(options remedy.Options) { r.shortcuts = options }
