// Package registry tests the gRPC source against operator-registry's own
// server, and measures it beside OLM's snapshot of the same server.
//
// Set OPSOLVE_DATA to a folder with files/okd and files/certified to test those too.
package registry
