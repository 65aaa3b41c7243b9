// Package olmrules states OLM's rules about cluster objects, once each, for the
// resolver, the controllers' decisions and diagnosis to share. Its functions do
// no I/O and modify no object.
//
// Rules about version numbers are in the subpackage versions, which links no
// Kubernetes package.
package olmrules
