// Package image tests catalog images at their real size, against
// go-containerregistry's own registry server on loopback.
package image
