package kubelet

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// CatalogPort is the port on which a catalog's Service and Pod serve.
const CatalogPort = 50051

// ServeCatalog creates the Service and the Ready Pod that OLM would make for a
// CatalogSource, and connects the Pod to the catalog server at address, such as
// that of package registrytest. It does not create the CatalogSource.
func (k *Kubelet) ServeCatalog(tb testing.TB, namespace, name, address string) {
	tb.Helper()
	pod := CatalogPod(namespace, name)
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: strings.ReplaceAll(name, ".", "-")},
		Spec: corev1.ServiceSpec{
			Selector: pod.Labels,
			Ports:    []corev1.ServicePort{{Name: "grpc", Port: CatalogPort, TargetPort: intstr.FromInt32(CatalogPort)}},
		},
	}
	require.NoError(tb, k.admin.Create(tb.Context(), service))
	k.deleteAtEnd(tb, service)
	k.RunPod(tb, pod, corev1.ConditionTrue)
	k.Route(namespace, pod.Name, CatalogPort, address)
}

// CatalogPod returns a Pod like those that OLM runs for a CatalogSource.
func CatalogPod(namespace, name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:    namespace,
			GenerateName: name + "-",
			Labels:       map[string]string{"olm.catalogSource": name, "olm.managed": "true"},
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name:  "registry-server",
			Image: "registry.example/" + name,
			Ports: []corev1.ContainerPort{{Name: "grpc", ContainerPort: CatalogPort}},
		}}},
	}
}
