package registry

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/opsolve/opsolve/internal/neterror"
)

// window lets a server stream ahead without waiting for acknowledgements.
const window = 4 << 20

var (
	errLost    = errors.New("the connection was lost")
	errNotGRPC = errors.New("cannot connect: the server hung up, or does not speak plain-text gRPC")
)

// A connection is a gRPC client on one socket. It never reconnects.
type connection struct {
	client *grpc.ClientConn
	socket *socket
}

// A socket records that gRPC has closed it. Calls then fail with many different
// texts, some with port numbers, which callError replaces with errLost.
type socket struct {
	net.Conn
	taken, lost atomic.Bool
}

func (s *socket) Close() error {
	s.lost.Store(true)
	return s.Conn.Close()
}

// take is gRPC's dialer. It hands out the socket once, so that gRPC cannot reconnect.
func (s *socket) take(context.Context, string) (net.Conn, error) {
	if s.taken.Swap(true) {
		s.lost.Store(true)
		return nil, errLost
	}
	return s, nil
}

// connect returns a connection on which the server has answered.
func (s *source) connect(ctx context.Context) (*connection, error) {
	timeout := s.options.ConnectTimeout
	errTimeout := fmt.Errorf("cannot connect within %v: %w", timeout, context.DeadlineExceeded)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	raw, err := s.options.Dial(ctx, "tcp", s.address)
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return nil, errTimeout
	} else if err != nil {
		return nil, dialError(err)
	}
	c := &connection{socket: &socket{Conn: raw}}
	c.client, err = grpc.NewClient("passthrough:///catalog",
		grpc.WithAuthority(s.address),
		grpc.WithContextDialer(c.socket.take),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithIdleTimeout(0),
		grpc.WithStaticStreamWindowSize(window),
		grpc.WithStaticConnWindowSize(window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(s.options.MaxMessageBytes), grpc.ForceCodec(codec{})),
	)
	if err != nil {
		return nil, errors.Join(err, raw.Close())
	}
	for state := c.client.GetState(); state != connectivity.Ready; state = c.client.GetState() {
		c.client.Connect()
		if state == connectivity.TransientFailure {
			c.close()
			return nil, errNotGRPC
		}
		if !c.client.WaitForStateChange(ctx, state) {
			c.close()
			return nil, errTimeout
		}
	}
	return c, nil
}

// waitForDrop reports whether the connection dropped before ctx ended.
func (c *connection) waitForDrop(ctx context.Context) bool {
	return c.client.WaitForStateChange(ctx, connectivity.Ready)
}

func (c *connection) close() {
	// Nothing was written that could be lost, and either may be closed already.
	_ = c.client.Close()
	_ = c.socket.Close()
}

// dialError rewords a network error without the addresses of this one attempt.
// An error that a custom dialer has put in its own words keeps them.
func dialError(err error) error {
	if _, plain := err.(net.Error); !plain { //nolint:errorlint // a wrapped error has the dialer's own words
		return fmt.Errorf("cannot connect: %w", err)
	}
	return &reworded{"cannot connect: " + neterror.Cause(err), err}
}

func (c *connection) callError(call string, err error) error {
	s := status.Convert(err)
	if c.socket.lost.Load() {
		return &reworded{errLost.Error(), err}
	}
	return &reworded{fmt.Sprintf("%s failed with %v: %.300q", call, s.Code(), s.Message()), err}
}

// A reworded error has a stable text, and unwraps to a cause whose text may vary.
type reworded struct {
	text  string
	cause error
}

func (e *reworded) Error() string { return e.text }
func (e *reworded) Unwrap() error { return e.cause }
