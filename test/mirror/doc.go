// Package mirror judges written mirrors with operator-registry's own validation,
// and measures the mirroring of a large index.
package mirror
