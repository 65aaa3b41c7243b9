package oci

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

var errDigest = errorOf(ErrCorrupt, "its content does not match its digest")

type openFunc func(context.Context, v1.Hash) (io.ReadCloser, error)

func digestOf(data []byte) v1.Hash {
	sum := sha256.Sum256(data)
	return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(sum[:])}
}

// readDocument reads a small blob or a manifest whole, and verifies it.
func readDocument(ctx context.Context, open openFunc, descriptor v1.Descriptor) ([]byte, error) {
	r, err := openVerified(ctx, open, descriptor)
	if err != nil {
		return nil, err
	}
	defer r.Close() //nolint:errcheck // it was only read
	return readSmall(r)
}

func readSmall(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxDocumentBytes+1))
	if len(data) > maxDocumentBytes {
		return nil, errorOf(ErrTooLarge, "it exceeds the limit of %d MiB for a manifest or a configuration", maxDocumentBytes>>20)
	}
	return data, err
}

func openVerified(ctx context.Context, open openFunc, descriptor v1.Descriptor) (io.ReadCloser, error) {
	hasher, err := v1.Hasher(descriptor.Digest.Algorithm)
	if err != nil {
		return nil, errorOf(ErrCorrupt, "it is listed without a digest")
	}
	r, err := open(ctx, descriptor.Digest)
	if err != nil {
		return nil, err
	}
	return &verifier{ReadCloser: r, ctx: ctx, want: descriptor, hasher: hasher}, nil
}

// A verifier passes a blob through, and fails in place of io.EOF if the blob
// does not match its descriptor. Once it has failed, it repeats the error.
type verifier struct {
	io.ReadCloser
	ctx    context.Context
	want   v1.Descriptor
	hasher hash.Hash
	size   int64
	err    error
}

func (v *verifier) Read(p []byte) (n int, err error) {
	if v.err == nil {
		v.err = v.ctx.Err()
	}
	if v.err != nil {
		return 0, v.err
	}
	n, v.err = v.ReadCloser.Read(p)
	v.hasher.Write(p[:n])
	v.size += int64(n)
	if v.size > v.want.Size || errors.Is(v.err, io.EOF) && hex.EncodeToString(v.hasher.Sum(nil)) != v.want.Digest.Hex {
		v.err = errDigest
	}
	return n, v.err
}
