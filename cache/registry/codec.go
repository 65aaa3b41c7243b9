package registry

import (
	"errors"
	"fmt"

	"github.com/operator-framework/operator-registry/pkg/api"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// maxMessageItems bounds the lists of one message together. An empty item takes
// two bytes to send and some hundred to hold, so a limit on bytes is not enough.
const maxMessageItems = 100_000

var errMalformed = errors.New("it is not a message of the catalog protocol")

// The numbers of two fields of a bundle.
const (
	fieldProvidedAPIs = 7
	fieldProperties   = 12
)

// codec is gRPC's usual one, but it counts a message's items before it decodes
// them, and skips the provided APIs of a bundle that has properties.
// [bundleSpec] does not read those, and they are half the work.
type codec struct{}

func (codec) Name() string { return "proto" }

func (codec) Marshal(message any) ([]byte, error) { return proto.Marshal(message.(proto.Message)) }

func (codec) Unmarshal(wire []byte, message any) error {
	var from, to int // a run of provided APIs
	hasProperties := false
	for at, items := 0, 0; at < len(wire); items++ { // the protocol nests no lists
		number, kind, length := protowire.ConsumeField(wire[at:])
		switch {
		case length < 0:
			return errMalformed
		case items == maxMessageItems:
			return fmt.Errorf("it exceeds the limit of %d items", maxMessageItems)
		case number == fieldProperties && kind == protowire.BytesType:
			hasProperties = true
		case number == fieldProvidedAPIs && at == to:
			to += length
		case number == fieldProvidedAPIs:
			from, to = at, at+length
		}
		at += length
	}
	if _, isBundle := message.(*api.Bundle); !isBundle || !hasProperties {
		from, to = 0, 0
	}
	for _, part := range [][]byte{wire[:from], wire[to:]} {
		if (proto.UnmarshalOptions{Merge: true}).Unmarshal(part, message.(proto.Message)) != nil {
			return errMalformed // protobuf varies its own wording from build to build
		}
	}
	return nil
}
