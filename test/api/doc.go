// Package api tests the shape of the library: its exported names against the
// listing in api.txt, the rules on what may import what, and that the command
// type-checks for every system that it is released for.
//
// After adding to the API, record the addition with:
//
//	go -C test test ./api -update
//
// That never drops a line. A line that no longer holds is an incompatible change.
package api
