package oci

import (
	"errors"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// The prefixes of locations.
const (
	RegistryPrefix = "docker://"
	LayoutPrefix   = "oci://"
)

// IsLocation reports whether location has the prefix of an image.
func IsLocation(location string) bool {
	return strings.HasPrefix(location, RegistryPrefix) || strings.HasPrefix(location, LayoutPrefix)
}

// Redact returns location without the USER:PASSWORD@ that someone may have put in it.
func Redact(location string) string {
	if strings.HasPrefix(location, LayoutPrefix) {
		return location
	}
	prefix, rest := "", location
	if i := strings.Index(location, "://"); i >= 0 {
		prefix, rest = location[:i+len("://")], location[i+len("://"):]
	}
	withoutDigest, _, _ := strings.Cut(rest, "@sha256:")
	return prefix + rest[strings.LastIndex(withoutDigest, "@")+1:]
}

func openStore(location string, options Options) (store, error) {
	if path, ok := strings.CutPrefix(location, LayoutPrefix); ok {
		return newLayout(path), nil
	}
	text, ok := strings.CutPrefix(location, RegistryPrefix)
	if !ok {
		return nil, errors.New("an image is given as docker://REFERENCE or oci://PATH")
	}
	reference, err := name.ParseReference(text)
	switch {
	case Redact(location) != location:
		return nil, errors.New(`a reference has "@" only before a sha256 digest, and cannot hold credentials: log in with podman or docker instead`)
	case err != nil:
		return nil, errors.New("it is not an image reference, such as quay.io/team/catalog:v1")
	}
	if isLoopback(reference.Context().RegistryStr()) {
		// With this option the client tries plain HTTP if HTTPS fails.
		if reference, err = name.ParseReference(text, name.Insecure); err != nil {
			return nil, err
		}
	}
	return newRepository(reference, options)
}
