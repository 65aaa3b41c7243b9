// Package cluster tests examples/controller against a real kube-apiserver, etcd
// and kube-controller-manager, all on loopback.
//
// KUBEBUILDER_ASSETS names the folder that has those three and kubectl:
//
//	micromamba create -y -p "$DIR" -c conda-forge kubernetes-server kubernetes-client etcd
//	KUBEBUILDER_ASSETS="$DIR/bin" go test ./cluster
//
// Without it the tests are skipped, unless CI is "true", when they fail. They
// never use a cluster that they did not start.
package cluster
