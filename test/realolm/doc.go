// Package realolm proves opsolve's advice on the real OLM. Each test brings OLM
// into a stuck state, pastes the commands that opsolve prints into a shell, and
// sees OLM recover. The package controlplane says what the tests need.
package realolm
