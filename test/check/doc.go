// Package check compares opsolve's check of catalogs, and its reader of bundles,
// with operator-registry. It has only tests.
package check
