package controlplane

import (
	"context"
	"errors"
	"testing"
)

// Run is for a TestMain. It starts a control plane, stores it in *plane, applies
// the manifest files, runs the tests and stops the control plane. If there are
// no binaries for one, the tests run with *plane nil.
func Run(m *testing.M, plane **Plane, manifests ...string) (err error) {
	*plane, err = Start(Options{})
	if errors.Is(err, ErrNoBinaries) {
		m.Run()
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, (*plane).Stop()) }()
	for _, file := range manifests {
		if err := (*plane).Shell(context.Background(), "kubectl apply -f "+file); err != nil {
			return err
		}
	}
	m.Run()
	return nil
}
