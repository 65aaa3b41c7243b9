// Package kubeobject decodes documents into Kubernetes' and OLM's API types,
// and keeps from them the input on which their own decoding panics or hangs.
package kubeobject

import (
	"errors"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/operator-framework/api/pkg/lib/release"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/opsolve/opsolve/internal/document"
)

// Decode is [document.Decode] for an API type.
func Decode[T any](d document.Document, options ...json.Options) (*T, error) {
	return document.Decode[T](d, json.JoinOptions(options...), guards)
}

var guards = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFunc(readUpdateStrategy),
	json.UnmarshalFunc(readQuantity),
	json.UnmarshalFunc(readRelease),
))

// readUpdateStrategy takes "updateStrategy: {}", on which UnmarshalJSON panics.
func readUpdateStrategy(value []byte, strategy *v1alpha1.UpdateStrategy) error {
	fields, err := document.Decode[struct {
		Poll *struct {
			Interval string `json:"interval"`
		} `json:"registryPoll"`
	}](document.Document{JSON: value})
	if err != nil || fields.Poll == nil {
		return err
	}
	if value, err = json.Marshal(fields); err != nil {
		return err
	}
	return strategy.UnmarshalJSON(value)
}

var hugeQuantity = regexp.MustCompile(`[eE][-+]?\d{4}|.{200}`)

// readQuantity refuses such as 1e-999999999, which would be computed in full.
func readQuantity(value []byte, quantity *resource.Quantity) error {
	if hugeQuantity.Match(value) {
		return errors.New("out of range")
	}
	return quantity.UnmarshalJSON(value)
}

// readRelease takes an unquoted "release: 1".
func readRelease(value []byte, r *release.OperatorRelease) error {
	return r.UnmarshalJSON(document.QuoteScalars(value))
}
