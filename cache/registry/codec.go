package registry

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// maxMessageItems bounds the lists of one message together. An empty item takes
// two bytes to send and some hundred to hold, so a limit on bytes is not enough.
const maxMessageItems = 100_000

var errMalformed = errors.New("it is not a message of the catalog protocol")

// codec is gRPC's usual one, but counts a message's items before it decodes them.
type codec struct{}

func (codec) Name() string { return "proto" }

func (codec) Marshal(message any) ([]byte, error) { return proto.Marshal(message.(proto.Message)) }

func (codec) Unmarshal(wire []byte, message any) error {
	for rest, items := wire, 0; len(rest) > 0; items++ { // the protocol nests no lists
		if items == maxMessageItems {
			return fmt.Errorf("it is past the limit of %d items", maxMessageItems)
		}
		_, _, length := protowire.ConsumeField(rest)
		if length < 0 {
			return errMalformed
		}
		rest = rest[length:]
	}
	if proto.Unmarshal(wire, message.(proto.Message)) != nil {
		return errMalformed // protobuf varies its own wording from build to build
	}
	return nil
}
