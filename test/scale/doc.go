// Package scale holds benchmarks of how opsolve's cost grows with its input.
// Each measures both sizes in one run, and reports their ratio:
//
//	go -C test test ./scale -run '^$' -bench .
package scale
