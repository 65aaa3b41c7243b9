package oci

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A countingTransport answers in memory, so these tests connect to nothing.
type countingTransport struct{ requests int }

func (c *countingTransport) RoundTrip(*http.Request) (*http.Response, error) {
	c.requests++
	return httptest.NewRecorder().Result(), nil
}

func TestPlainHTTPOnlyOnLoopback(t *testing.T) {
	tests := []struct {
		registry, url string
		allowed       bool
	}{
		{"localhost:5000", "http://localhost:5000/v2/", true},
		{"127.0.0.2:5000", "http://127.0.0.2:5000/v2/", true},
		{"[::1]:5000", "http://[::1]:5000/v2/", true},
		{"registry.test", "https://registry.test/v2/", true},
		{"registry.test", "http://registry.test/v2/", false},
		// go-containerregistry alone would use plain HTTP for these three.
		{"192.168.0.2:5000", "http://192.168.0.2:5000/v2/", false},
		{"registry.local", "http://registry.local/v2/", false},
		{"127.0.0.1.test", "http://127.0.0.1.test/v2/", false},
		// Tokens and redirects.
		{"localhost:5000", "http://registry.test/token", false},
		{"registry.test", "http://localhost:5000/token", false},
	}
	for _, test := range tests {
		next := &countingTransport{}
		response, err := guard{next: next, allowHTTP: isLoopback(test.registry)}.RoundTrip(httptest.NewRequest(http.MethodGet, test.url, nil))
		if test.allowed {
			require.NoError(t, err, test)
			require.NoError(t, response.Body.Close())
		} else {
			require.ErrorIs(t, err, errPlainHTTP, test)
		}
		assert.Equal(t, test.allowed, next.requests == 1, test)
	}
}

func TestOnlySilenceTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		go func() {
			for range 3 {
				time.Sleep(silenceTimeout - time.Second)
				_, _ = far.Write([]byte{0})
			}
		}()
		for range 3 {
			_, err := timedConn{near}.Read(make([]byte, 1))
			require.NoError(t, err)
		}
		_, err := timedConn{near}.Read(make([]byte, 1))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	})
}
