// Package neterror puts network errors into words that do not vary between attempts.
package neterror

import (
	"errors"
	"net"
	"os"
)

// Cause returns the text of err without addresses and ports. For example,
// "dial tcp 127.0.0.1:5000: connect: connection refused" gives "connection refused".
func Cause(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		if lookup.IsNotFound {
			return "no such host"
		}
		return "the host name cannot be looked up"
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return call.Err.Error()
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return operation.Err.Error()
	}
	return err.Error()
}
