package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// forward returns a connection to a Pod's port, tunnelled through the API
// server. Unlike kubectl it opens no local port, which other users could reach.
// The connection outlives ctx.
func (c *Cluster) forward(ctx context.Context, pod *corev1.Pod, port int32) (net.Conn, error) {
	type result struct {
		conn net.Conn
		err  error
	}
	done := make(chan result)
	go func() { // client-go's dialers take no context
		conn, err := c.connect(pod, port)
		select {
		case done <- result{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close() // nobody is waiting for it any more
			}
		}
	}()
	select {
	case r := <-done:
		return r.conn, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *Cluster) connect(pod *corev1.Pod, port int32) (net.Conn, error) {
	tunnel, err := c.openTunnel(pod)
	if err != nil {
		return nil, err
	}
	data, err := openStreams(tunnel, port)
	if err != nil {
		_ = tunnel.Close() // the first failure is the one to report
		return nil, fmt.Errorf("port-forward to Pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}

	// A pipe gives the stream working deadlines, and a Close that never blocks.
	// Either copy ends when its side closes, and then ends the other.
	local, remote := net.Pipe()
	go func() {
		_, _ = io.Copy(data, remote)
		_ = tunnel.Close()
	}()
	go func() {
		_, _ = io.Copy(remote, data)
		_ = remote.Close()
	}()
	return local, nil
}

// openTunnel dials as kubectl does: by WebSocket or, if the server or a proxy refuses that, by SPDY.
func (c *Cluster) openTunnel(pod *corev1.Pod) (httpstream.Connection, error) {
	url := c.request(pods.named(pod.Namespace, pod.Name), 0, "").SubResource("portforward").Timeout(0).URL()
	webSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, c.config)
	if err != nil {
		return nil, redactedError{err}
	}
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return nil, redactedError{err}
	}
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport, CheckRedirect: refuseRedirect}, http.MethodPost, url)

	forbidden := false // only the WebSocket's error keeps the server's Status
	tunnel, _, err := portforward.NewFallbackDialerForStreaming(webSocket, plain, func(err error) bool {
		failure, refused := errors.AsType[*httpstream.UpgradeFailureError](err)
		forbidden = refused && apierrors.IsForbidden(failure.Cause)
		return refused || httpstream.IsHTTPSProxyError(err)
	}).Dial(portforward.PortForwardProtocolV1Name)
	switch {
	case err == nil:
		return tunnel, nil
	case forbidden:
		return nil, &ForbiddenError{Verb: "get and create", Resource: "pods/portforward", Namespace: pod.Namespace}
	default:
		return nil, fmt.Errorf("port-forward to Pod %s/%s: %w", pod.Namespace, pod.Name, redactedError{err})
	}
}

// openStreams opens the pair of streams that one forwarded connection needs, and
// returns the one for data. A message on the other means that the kubelet has given up.
func openStreams(tunnel httpstream.Connection, port int32) (httpstream.Stream, error) {
	open := func(streamType string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, streamType)
		headers.Set(corev1.PortHeader, strconv.Itoa(int(port)))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return tunnel.CreateStream(headers)
	}
	failures, err := open(corev1.StreamTypeError)
	if err != nil {
		return nil, err
	}
	go func() {
		if n, _ := failures.Read(make([]byte, 1)); n > 0 {
			_ = tunnel.Close()
		}
	}()
	return open(corev1.StreamTypeData)
}
