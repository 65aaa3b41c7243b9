package oci

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"os"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/opsolve/opsolve/internal/neterror"
)

// explain puts a failed request into our own words. The client's text is not
// shown, since it quotes answers and URLs, which may hold tokens.
//
// The client may have tried both HTTPS and HTTP, so err may hold two failures.
// The cases are ordered so that the more telling one is reported.
func (r *repository) explain(ctx context.Context, err error) error {
	host := r.reference.Context().RegistryStr()
	certificate, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, unknownAuthority := errors.AsType[x509.UnknownAuthorityError](err)
	status, answered := errors.AsType[*transport.Error](err)
	_, unreachable := errors.AsType[*net.OpError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case unknownAuthority:
		return errorOf(err, "the registry's certificate is signed by an unknown authority: give that authority's certificate as a CA file, or save it as ~/.config/containers/certs.d/%s/ca.crt", host)
	case badCertificate:
		return errorOf(err, "the registry's certificate is not valid: %v", certificate.Err)
	case answered:
		return r.explainStatus(status.StatusCode)
	case isConnectionLost(err) && errors.Is(err, os.ErrDeadlineExceeded):
		return errorOf(context.DeadlineExceeded, "the registry sent nothing for %v", silenceTimeout)
	case isConnectionLost(err):
		return errorOf(io.ErrUnexpectedEOF, "the connection to the registry was lost")
	case unreachable:
		return errorOf(err, "cannot connect: %s", neterror.Cause(err))
	case errors.Is(err, errPlainHTTP), errors.Is(err, http.ErrSchemeMismatch) && !isLoopback(host):
		return errPlainHTTP
	}
	return errorOf(err, "%s does not answer as an image registry does", host)
}

func (r *repository) explainStatus(code int) error {
	switch code {
	case http.StatusUnauthorized, http.StatusForbidden:
		return errorOf(ErrDenied, "access is denied (%d %s), or the repository does not exist: %s", code, http.StatusText(code), r.credentials.advice(r.reference.Context().RegistryStr()))
	case http.StatusNotFound:
		return errorOf(ErrNotFound, "it was not found in the registry")
	}
	return errorOf(nil, "the registry answered %d %s", code, http.StatusText(code))
}
