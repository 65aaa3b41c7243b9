package oci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

const (
	maxAttempts = 5
	firstPause  = 200 * time.Millisecond // doubles with each failure
	// A download that has got this much further since its last failure may use
	// all of its attempts again, so that a long one survives a poor connection.
	progressBytes = 1 << 20
)

// A download is the body of a GET request. After a temporary failure, it asks
// again for the rest, so that its reader notices nothing.
type download struct {
	ctx         context.Context
	repository  *repository
	url, accept string

	body     io.ReadCloser // nil before the first request and after a failure
	offset   int64         // the bytes delivered so far
	failures int
	failedAt int64 // the offset of the last failure
}

func (d *download) Read(p []byte) (int, error) {
	for {
		n, err := d.readOnce(p)
		d.offset += int64(n)
		if err == nil || err == io.EOF && d.body != nil { //nolint:errorlint // a wrapped EOF is a lost connection
			return n, err
		}
		_ = d.Close() // the connection has failed already
		if d.offset-d.failedAt >= progressBytes {
			d.failures = 0
		}
		d.failures, d.failedAt = d.failures+1, d.offset
		if !waitToRetry(d.ctx, err, d.failures) {
			return n, d.repository.explain(d.ctx, err)
		}
		if n > 0 {
			return n, nil
		}
	}
}

func (d *download) readOnce(p []byte) (n int, err error) {
	if d.body == nil {
		if d.body, err = d.request(); err != nil {
			return 0, err
		}
	}
	if n, err = d.body.Read(p); err != nil && err != io.EOF { //nolint:errorlint // Read returns io.EOF itself
		err = errors.Join(io.ErrUnexpectedEOF, err) // whatever the protocol calls it, the body was cut
	}
	return n, err
}

// request returns the body from d.offset on.
func (d *download) request() (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(d.ctx, http.MethodGet, d.url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", d.accept)
	if d.offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", d.offset))
	}
	response, err := d.repository.client.Do(request)
	if err == nil && response.StatusCode == http.StatusRequestedRangeNotSatisfiable && d.offset > 0 {
		_ = response.Body.Close() // it holds only the refusal
		request.Header.Del("Range")
		response, err = d.repository.client.Do(request)
	}
	if err != nil {
		return nil, err
	}
	err = transport.CheckError(response, http.StatusOK, http.StatusPartialContent)
	if err == nil && response.StatusCode == http.StatusOK { // a registry need not support ranges
		_, err = io.CopyN(io.Discard, response.Body, d.offset)
	}
	if err != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	return response.Body, nil
}

func (d *download) Close() error {
	body := d.body
	if d.body = nil; body == nil {
		return nil
	}
	return body.Close()
}

// waitToRetry pauses and returns true if a request that has failed that many
// times, lastly with err, is worth another attempt.
func waitToRetry(ctx context.Context, err error, failures int) bool {
	if failures >= maxAttempts || !isTemporary(err) {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(firstPause << (failures - 1)):
		return true
	}
}

var temporaryStatuses = []int{
	http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
	http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// isTemporary reports whether the registry was busy or a connection broke.
// A registry that cannot be reached at all is reported at once.
func isTemporary(err error) bool {
	if status, ok := errors.AsType[*transport.Error](err); ok {
		return slices.Contains(temporaryStatuses, status.StatusCode)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return lookup.IsTemporary
	}
	return isConnectionLost(err)
}

func isConnectionLost(err error) bool {
	operation, ok := errors.AsType[*net.OpError](err)
	return ok && (operation.Op == "read" || operation.Op == "write") || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
