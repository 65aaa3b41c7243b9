// Package witholm tests package lifecycle and the example controller together
// with the real OLM: the example beside OLM's olm-operator, and our InstallPlans
// under OLM's catalog operator.
//
// Its control plane is separate from that of package cluster, because OLM must
// start on one that only OLM has used.
package witholm
