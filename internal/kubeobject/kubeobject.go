// Package kubeobject decodes documents into Kubernetes' and OLM's API types,
// and guards against input on which those types panic or hang.
package kubeobject

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/operator-framework/api/pkg/lib/release"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsolve/opsolve/internal/document"
)

// maxValues is several times what the largest published CRDs hold.
const maxValues = 200_000

// CheckSize refuses an object that would take too much memory to decode.
func CheckSize(d document.Document) error {
	if d.HasMoreValuesThan(maxValues) {
		return fmt.Errorf("an object exceeds the limit of %d values", maxValues)
	}
	return nil
}

// Decode is [document.Decode] for an API type.
func Decode[T any](d document.Document, options ...json.Options) (*T, error) {
	return document.Decode[T](d, json.JoinOptions(options...), guards)
}

var guards = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFunc(readUpdateStrategy),
	json.UnmarshalFunc(readQuantity),
	json.UnmarshalFunc(readRelease),
	json.UnmarshalFunc(readTime),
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

// readTime also takes the forms of a time that YAML libraries and date(1) write.
func readTime(value []byte, t *metav1.Time) error {
	err := t.UnmarshalJSON(value)
	if err == nil {
		return nil
	}
	for _, layout := range []string{"2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z0700"} {
		if parsed, err := time.Parse(layout, document.Document{JSON: value}.Text()); err == nil {
			t.Time = parsed.Local()
			return nil
		}
	}
	return err
}
