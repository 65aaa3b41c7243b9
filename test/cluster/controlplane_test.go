package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/operator-framework/api/crds"
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const (
	example = "../../examples/controller"
	// The identity that the example's rbac.yaml grants.
	systemNamespace, controllerAccount = "opsolve-system", "opsolve-controller"
)

// A controlPlane is started once, and shared by the tests in turn.
type controlPlane struct {
	client.Client // an administrator's, with no cache
	assets, home  string
	env           *envtest.Environment
	collector     *exec.Cmd
}

// plane is nil if there are no binaries to run.
var plane *controlPlane

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, "control plane:", err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) (err error) {
	ctrl.SetLogger(logr.Discard())
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		plane = &controlPlane{assets: assets}
		defer func() { err = errors.Join(err, plane.stop()) }()
		if err := plane.start(); err != nil {
			return err
		}
	} else if os.Getenv("CI") == "true" {
		return errors.New("KUBEBUILDER_ASSETS is not set, and CI may not skip these tests")
	}
	m.Run()
	return nil
}

func (p *controlPlane) start() (err error) {
	for _, binary := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kubectl"} {
		if _, err := exec.LookPath(filepath.Join(p.assets, binary)); err != nil {
			return err
		}
	}
	if p.home, err = os.MkdirTemp("", "opsolve-cluster-"); err != nil {
		return err
	}
	p.env = &envtest.Environment{
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: patience},
		CRDs: []*apiextensionsv1.CustomResourceDefinition{
			crds.CatalogSource(), crds.ClusterServiceVersion(), crds.InstallPlan(),
			crds.OperatorCondition(), crds.OperatorGroup(), crds.Subscription(),
		},
	}
	p.env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	config, err := p.env.Start()
	if err != nil {
		return err
	}

	scheme := runtime.NewScheme()
	types := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, v1alpha1.AddToScheme, operatorsv1.AddToScheme)
	if err := errors.Join(types.AddToScheme(scheme), os.WriteFile(p.kubeconfig(), p.env.KubeConfig, 0o600)); err != nil {
		return err
	}
	if p.Client, err = client.New(config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	// It starts after the CRDs exist, since it looks for new kinds only twice a minute.
	p.collector = exec.Command(filepath.Join(p.assets, "kube-controller-manager"),
		"--kubeconfig", p.kubeconfig(), "--controllers=garbagecollector", "--leader-elect=false", "--secure-port=0", "--kube-api-qps=200")
	if err := p.collector.Start(); err != nil {
		return err
	}
	return p.shell(context.Background(), "kubectl apply -f "+example+"/rbac.yaml")
}

func (p *controlPlane) stop() error {
	var err error
	if p.collector != nil && p.collector.Process != nil {
		err = p.collector.Process.Kill()
		_ = p.collector.Wait() // it reports the kill
	}
	if p.env != nil {
		err = errors.Join(err, p.env.Stop())
	}
	return errors.Join(err, os.RemoveAll(p.home))
}

func (p *controlPlane) kubeconfig() string { return filepath.Join(p.home, "kubeconfig") }

// shell runs a command line in which kubectl is an administrator of this control plane.
func (p *controlPlane) shell(ctx context.Context, line string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	command := exec.CommandContext(ctx, "sh", "-c", line)
	command.Env = []string{"PATH=" + p.assets, "KUBECONFIG=" + p.kubeconfig(), "HOME=" + p.home}
	command.WaitDelay = time.Second
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", line, err, output)
	}
	return nil
}

// configFor returns the credentials of a service account in the system namespace.
func (p *controlPlane) configFor(tb testing.TB, name string) *rest.Config {
	tb.Helper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: name}}
	token := &authenticationv1.TokenRequest{}
	require.NoError(tb, p.SubResource("token").Create(tb.Context(), account, token))
	config := rest.AnonymousClientConfig(p.env.Config)
	config.BearerToken = token.Status.Token
	return config
}
