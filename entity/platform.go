package entity

import (
	"errors"
	"fmt"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Platform is what a bundle says about where it can run.
// A limit that the bundle does not state is nil.
type Platform struct {
	MinKube      *semver.Version
	MaxOpenShift *semver.Version // only its major and minor count
	// InstallModes says for each mode, such as OwnNamespace, whether it is supported.
	InstallModes map[string]bool
	// MetadataUnknown means that the source could not tell MinKube or InstallModes.
	MetadataUnknown bool
}

// Platform returns the bundle's limits. They are decoded on first use, since
// only policies read them. With an error, the result holds those that did parse.
func (b *Bundle) Platform() (Platform, error) {
	b.platformOnce.Do(func() {
		b.platform.MetadataUnknown = b.metadataUnknown
		b.platformErr = errors.Join(b.readMetadata(), b.readMaxOpenShift())
	})
	return b.platform, b.platformErr
}

// metadata is the part that olm.csv.metadata and a CSV's spec have in common.
type metadata struct {
	MinKubeVersion string `json:"minKubeVersion"`
	InstallModes   []struct {
		Type      string `json:"type"`
		Supported bool   `json:"supported"`
	} `json:"installModes"`
}

func (b *Bundle) readMetadata() error {
	m, err := b.findMetadata()
	if err != nil {
		return err
	}
	if len(m.InstallModes) > 0 {
		b.platform.InstallModes = make(map[string]bool, len(m.InstallModes))
		for _, mode := range m.InstallModes {
			b.platform.InstallModes[mode.Type] = mode.Supported
		}
	}
	if m.MinKubeVersion != "" {
		b.platform.MinKube, err = parseLimit("minKubeVersion", m.MinKubeVersion)
	}
	return err
}

func (b *Bundle) findMetadata() (metadata, error) {
	if b.metadata != nil {
		return decodeMetadata("property "+PropertyMetadata, b.metadata)
	}
	objects, err := b.Objects()
	for _, object := range objects {
		var header struct {
			Kind string         `json:"kind"`
			Spec jsontext.Value `json:"spec"`
		}
		if decode(object, &header, lenient) == nil && header.Kind == "ClusterServiceVersion" && header.Spec != nil {
			return decodeMetadata("its inline CSV", header.Spec)
		}
	}
	return metadata{}, err
}

// lenient keeps a flaw in a description, say, from hiding the limits beside it.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func decodeMetadata(origin string, value []byte) (metadata, error) {
	var m metadata
	if err := decode(value, &m, lenient); err != nil {
		return metadata{}, fmt.Errorf("%s: %w", origin, err)
	}
	return m, nil
}

func (b *Bundle) readMaxOpenShift() (err error) {
	for _, property := range b.Properties {
		if property.Type == PropertyMaxOpenShift {
			// Authors write a string or a number. Its text keeps 4.10 apart from 4.1.
			b.platform.MaxOpenShift, err = parseLimit(PropertyMaxOpenShift, strings.Trim(string(property.Value), "\" \t\r\n"))
		}
	}
	return err
}

func parseLimit(field, text string) (*semver.Version, error) {
	v, err := semver.ParseTolerant(text)
	if err != nil {
		return nil, fmt.Errorf("%s %.100q is not a version", field, text)
	}
	return &v, nil
}
