package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/operator-framework/operator-registry/pkg/api"
	"golang.org/x/sync/errgroup"

	"github.com/opsolve/opsolve/entity"
)

// An origin is the spec that a catalog was built from. It is kept with the
// catalog, so that LoadDetails can build a copy that knows more.
type origin struct{ spec entity.CatalogSpec }

func newCatalog(spec entity.CatalogSpec) *entity.Catalog {
	catalog := entity.NewCatalog(spec)
	entity.Derived[origin](catalog).spec = spec
	return catalog
}

// LoadDetails calls GetBundle for each of the bundles.
func (s *source) LoadDetails(ctx context.Context, catalog *entity.Catalog, bundles []*entity.Bundle) (*entity.Catalog, error) {
	spec := entity.Derived[origin](catalog).spec
	spec.Bundles = slices.Clone(spec.Bundles)
	requests := detailRequests(catalog, spec.Bundles, bundles)
	if len(requests) == 0 {
		return catalog, nil
	}
	err := s.converse(ctx, func(ctx context.Context, conn *connection, heard func()) error {
		errs := make([]error, len(requests)) // by request, so that timing does not choose the one to report
		var calls errgroup.Group
		calls.SetLimit(parallelCalls)
		for i, request := range requests {
			calls.Go(func() error {
				errs[i] = conn.fillDetails(ctx, request)
				heard()
				return nil
			})
		}
		_ = calls.Wait() // the errors are in errs
		return cmp.Or(errs...)
	})
	if err != nil {
		return nil, err
	}
	return newCatalog(spec), nil
}

// A detailRequest is a bundle to fill in, and a channel that lists it, which GetBundle requires.
type detailRequest struct {
	bundle  *entity.BundleSpec
	channel string
}

// detailRequests returns a request for each wanted bundle. Each points into specs.
func detailRequests(catalog *entity.Catalog, specs []entity.BundleSpec, wanted []*entity.Bundle) (requests []detailRequest) {
	type bundleID struct{ pkg, name string }
	byID := make(map[bundleID]*entity.BundleSpec, len(specs))
	for i := range specs {
		byID[bundleID{specs[i].Package, specs[i].Name}] = &specs[i]
	}
	for _, b := range wanted {
		id := bundleID{b.Package, b.Name}
		spec := byID[id]
		if spec == nil {
			continue
		}
		delete(byID, id) // in case the bundle is wanted twice
		for _, channel := range catalog.Package(b.Package).Channels {
			if channel.Entry(b.Name) != nil {
				requests = append(requests, detailRequest{spec, channel.Name})
				break
			}
		}
	}
	return requests
}

func (c *connection) fillDetails(ctx context.Context, request detailRequest) error {
	spec := request.bundle
	b, err := api.NewRegistryClient(c.client).GetBundle(ctx, &api.GetBundleRequest{PkgName: spec.Package, ChannelName: request.channel, CsvName: spec.Name})
	if err != nil {
		return c.callError(fmt.Sprintf("GetBundle %.100q", spec.Name), err)
	}
	if b.GetBundlePath() != spec.Image {
		return fmt.Errorf("bundle %.100q has changed since the catalog was loaded", spec.Name)
	}
	return addDetails(spec, b)
}

// csvDetails is the part of a CSV that holds a bundle's details.
type csvDetails struct {
	Spec struct {
		csvMetadata
		RelatedImages []imageField `json:"relatedImages"`
		Install       struct {
			Spec struct {
				Deployments jsontext.Value `json:"deployments"`
			} `json:"spec"`
		} `json:"install"`
	} `json:"spec"`
}

// csvMetadata is a value of olm.csv.metadata. Package entity parses its fields.
type csvMetadata struct {
	InstallModes   jsontext.Value `json:"installModes,omitzero"`
	MinKubeVersion jsontext.Value `json:"minKubeVersion,omitzero"`
}

type imageField struct {
	Image string `json:"image"`
}

type deployment struct {
	Spec struct {
		Template struct {
			Spec struct {
				InitContainers []imageField `json:"initContainers"`
				Containers     []imageField `json:"containers"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

// addDetails copies into spec what the CSV in b says. The server sends no CSV
// if its catalog has neither olm.csv.metadata nor inline objects, and then the
// details stay unknown.
func addDetails(spec *entity.BundleSpec, b *api.Bundle) error {
	text := b.GetCsvJson()
	if i := slices.IndexFunc(b.GetObject(), func(object string) bool { return text == "" && isCSV(object) }); i >= 0 {
		text = b.GetObject()[i]
	}
	if text == "" {
		return nil
	}
	csv, ok := decode[csvDetails]([]byte(text))
	if !ok {
		return fmt.Errorf("the CSV of bundle %.100q is malformed", spec.Name)
	}
	if spec.MetadataUnknown {
		spec.Properties = append(slices.Clip(spec.Properties), property(entity.PropertyMetadata, csv.Spec.csvMetadata))
		spec.MetadataUnknown = false
	}
	if images, known := csv.images(); known {
		spec.RelatedImages, spec.RelatedImagesUnknown = images, false
	}
	return nil
}

// images returns the images that the CSV names, sorted, and whether they can
// stand for the catalog's list of related images.
//
// A CSV that the server built from olm.csv.metadata has that very list, and
// null for its Deployments. From an author's CSV, opm computes the list as this
// function does. If an author's CSV names no image, the catalog's list must have
// come from elsewhere, so it stays unknown.
func (csv csvDetails) images() (images []string, known bool) {
	fields := csv.Spec.RelatedImages
	listed := csv.Spec.Install.Spec.Deployments
	deployments, ok := decode[[]deployment](listed)
	if !ok && listed != nil {
		return nil, false
	}
	for _, d := range deployments {
		fields = slices.Concat(fields, d.Spec.Template.Spec.InitContainers, d.Spec.Template.Spec.Containers)
	}
	for _, field := range fields {
		if field.Image != "" {
			images = append(images, field.Image)
		}
	}
	slices.Sort(images)
	builtByServer := listed.Kind() == 'n'
	return slices.Compact(images), builtByServer || len(images) > 0
}
