// Package live tests package live and the flag --cluster on a real API server,
// under the ClusterRoles in examples/rbac. Catalogs are served by
// operator-registry's server, behind a stand-in kubelet.
//
// The tests need the binaries that package controlplane describes.
package live
