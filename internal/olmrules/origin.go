package olmrules

import (
	"errors"
	"fmt"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// An OriginKind is a kind of place from which OLM reads a catalog.
type OriginKind uint8

// The kinds of origin.
const (
	FromConfigMap OriginKind = iota + 1 // the ConfigMap spec.configMap, in the CatalogSource's namespace
	FromAddress                         // the gRPC server at spec.address
	FromImage                           // a Pod that OLM runs from spec.image, behind a Service
)

// An Origin is where OLM reads a CatalogSource's content.
type Origin struct {
	Kind OriginKind
	// ConfigMap is set for FromConfigMap, and Image for FromImage.
	ConfigMap, Image string
	// Address is the HOST:PORT to dial, for FromAddress and FromImage. For an
	// image it is empty until status.registryService is filled in.
	Address string
}

// OriginOf returns where a CatalogSource is read from. An address wins over an
// image. The error is for a spec that OLM refuses, which includes an empty
// sourceType, and reads well after "catalog NAME: ".
func OriginOf(source *v1alpha1.CatalogSource) (Origin, error) {
	switch spec := &source.Spec; {
	case spec.SourceType == v1alpha1.SourceTypeConfigmap || spec.SourceType == v1alpha1.SourceTypeInternal:
		if spec.ConfigMap == "" {
			return Origin{}, errors.New("its CatalogSource has no spec.configMap")
		}
		return Origin{Kind: FromConfigMap, ConfigMap: spec.ConfigMap}, nil
	case spec.SourceType != v1alpha1.SourceTypeGrpc:
		return Origin{}, fmt.Errorf("its sourceType %.100q is not grpc, configmap or internal", spec.SourceType)
	case spec.Address != "":
		return Origin{Kind: FromAddress, Address: spec.Address}, nil
	case spec.Image == "":
		return Origin{}, errors.New("its CatalogSource has neither spec.address nor spec.image")
	}
	origin := Origin{Kind: FromImage, Image: source.Spec.Image}
	if s := source.Status.RegistryServiceStatus; s != nil && s.ServiceName != "" && s.ServiceNamespace != "" && s.Port != "" {
		origin.Address = s.Address()
	}
	return origin, nil
}
