package oci

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

var manifestTypes = strings.Join([]string{
	string(types.OCIImageIndex), string(types.OCIManifestSchema1), string(types.DockerManifestList), string(types.DockerManifestSchema2),
}, ",")

// A repository is a store in a registry. It asks for manifests and blobs itself,
// since go-containerregistry's own client cannot resume a download.
type repository struct {
	reference name.Reference
	authFile  string
	transport *http.Transport

	// root sets these.
	credentials credentials
	client      *http.Client
}

func newRepository(reference name.Reference, options Options) (*repository, error) {
	t, err := newTransport(reference.Context().RegistryStr(), options.CAFile)
	if err != nil {
		return nil, err
	}
	return &repository{reference: reference, authFile: options.AuthFile, transport: t}, nil
}

func (r *repository) root(ctx context.Context) ([]byte, error) {
	if err := r.logIn(ctx); err != nil {
		return nil, err
	}
	body := r.download(ctx, "manifests/"+r.reference.Identifier(), manifestTypes)
	defer body.Close() //nolint:errcheck // it was only read
	data, err := readSmall(body)
	if pinned, ok := r.reference.(name.Digest); ok && err == nil && digestOf(data).String() != pinned.DigestStr() {
		return nil, fmt.Errorf("its manifest: %w", errDigest)
	}
	return data, err
}

// logIn finds the credentials, and sets up a client that answers the registry's challenge.
func (r *repository) logIn(ctx context.Context) (err error) {
	repo := r.reference.Context()
	if r.credentials, err = findCredentials(ctx, repo, r.authFile); err != nil {
		return err
	}
	guarded := transport.NewUserAgent(guard{next: r.transport, allowHTTP: isLoopback(repo.RegistryStr())}, "opsolve")
	for failures := 1; ; failures++ {
		authorized, err := transport.NewWithContext(ctx, repo.Registry, r.credentials.authenticator(), guarded, []string{repo.Scope(transport.PullScope)})
		if err == nil {
			r.client = &http.Client{Transport: authorized}
			return nil
		}
		if !waitToRetry(ctx, err, failures) {
			return r.explain(ctx, err)
		}
	}
}

func (r *repository) openManifest(ctx context.Context, digest v1.Hash) (io.ReadCloser, error) {
	return r.download(ctx, "manifests/"+digest.String(), manifestTypes), nil
}

func (r *repository) openBlob(ctx context.Context, digest v1.Hash) (io.ReadCloser, error) {
	return r.download(ctx, "blobs/"+digest.String(), "*/*"), nil
}

func (r *repository) download(ctx context.Context, path, accept string) *download {
	repo := r.reference.Context()
	address := url.URL{Scheme: "https", Host: repo.RegistryStr(), Path: "/v2/" + repo.RepositoryStr() + "/" + path} // the client knows if it must be http
	return &download{ctx: ctx, repository: r, url: address.String(), accept: accept}
}

func (r *repository) close() { r.transport.CloseIdleConnections() }
