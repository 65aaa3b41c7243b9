package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/opsolve/opsolve/test/internal/controlplane"
)

const (
	example = "../../examples/controller"
	// The identity that the example's rbac.yaml grants.
	systemNamespace, controllerAccount = "opsolve-system", "opsolve-controller"
)

// plane is shared by the tests in turn. It is nil if there are no binaries to run.
var plane *controlplane.Plane

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, "control plane:", err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) (err error) {
	plane, err = controlplane.Start(controlplane.Options{})
	if errors.Is(err, controlplane.ErrNoBinaries) {
		m.Run()
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, plane.Stop()) }()
	if err := plane.Shell(context.Background(), "kubectl apply -f "+example+"/rbac.yaml"); err != nil {
		return err
	}
	m.Run()
	return nil
}
