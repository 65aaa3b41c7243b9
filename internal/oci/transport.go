package oci

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	connectTimeout = 15 * time.Second
	silenceTimeout = 30 * time.Second
	maxErrorBytes  = 1 << 20 // of an answer that reports a failure
)

var errPlainHTTP = errors.New("the registry uses plain HTTP, which is allowed only on loopback")

func newTransport(host, caFile string) (*http.Transport, error) {
	roots, err := trustedRoots(host, caFile)
	if err != nil {
		return nil, err
	}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return timedConn{conn}, nil
		},
		TLSClientConfig:    &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		DisableCompression: true, // a digest is of the bytes as they are stored
		IdleConnTimeout:    silenceTimeout / 2,
	}, nil
}

// A timedConn fails a read that waits for silenceTimeout. A limit on the whole
// request would not do, since a large layer takes minutes.
type timedConn struct{ net.Conn }

func (c timedConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(silenceTimeout)) // if it fails, so does the read
	return c.Conn.Read(p)
}

// trustedRoots returns the system's authorities, those in caFile, and those that
// podman and docker trust for host. Nil stands for the system's alone.
func trustedRoots(host, caFile string) (*x509.CertPool, error) {
	var files []string
	if caFile != "" {
		files = append(files, caFile)
	}
	for _, folder := range []string{inHome(".config/containers/certs.d"), inHome(".docker/certs.d"), "/etc/containers/certs.d", "/etc/docker/certs.d"} {
		if folder == "" {
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(folder, host)) // most hosts have no folder
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".crt" {
				files = append(files, filepath.Join(folder, host, entry.Name()))
			}
		}
	}
	if len(files) == 0 {
		return nil, nil
	}

	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, file := range files {
		text, err := readText(file)
		if err != nil {
			return nil, fmt.Errorf("CA file: %w", err)
		}
		// The other files are podman's and docker's, which skip a damaged certificate.
		if line := damagedCertificate(string(text)); line > 0 && file == caFile {
			return nil, fmt.Errorf("CA file %s: the certificate at line %d is not valid PEM: it is cut off or indented, or its BEGIN or END line holds other characters", file, line)
		}
		if !roots.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("CA file %s has no PEM certificate", file)
		}
	}
	return roots, nil
}

// damagedCertificate returns the line of the first certificate that is not valid
// PEM, or 0. [x509.CertPool.AppendCertsFromPEM] skips such a certificate silently.
func damagedCertificate(text string) int {
	const begin = "-----BEGIN CERTIFICATE-----"
	parts := strings.Split(text, begin)
	line := 1
	for i, body := range parts[1:] {
		before := parts[i]
		line += strings.Count(before, "\n")
		prefix := before[strings.LastIndexByte(before, '\n')+1:] // on the line of BEGIN
		if block, _ := pem.Decode([]byte(prefix + begin + body)); block == nil && !strings.HasPrefix(prefix, "#") {
			return line
		}
	}
	return 0
}

// A guard sees every request, also those for tokens and after redirects. It
// refuses plain HTTP unless both the registry and the request are on loopback.
type guard struct {
	next      http.RoundTripper
	allowHTTP bool
}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" && (!g.allowHTTP || !isLoopback(request.URL.Host)) {
		return nil, errPlainHTTP
	}
	response, err := g.next.RoundTrip(request)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		// The client reads such a body whole.
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(response.Body, maxErrorBytes), response.Body}
	}
	return response, err
}

// isLoopback reports whether HOST or HOST:PORT is localhost or a loopback address.
func isLoopback(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
