// Command operators runs OLM's catalog operator and olm-operator for the package
// olmtest. OLM's own commands listen on every interface; this one listens on none.
//
// It prints "ready" once the operators run, and from then on the namespace of each
// resolution that begins. It ends when standard input closes, so it cannot outlive
// the test that started it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/sirupsen/logrus"
)

// resyncPeriod is longer than any run of the tests, so OLM acts only when something wakes it.
const resyncPeriod = 2 * time.Hour

func main() {
	flags := flag.NewFlagSet("operators", flag.ExitOnError) // OLM's imports add flags to the default set
	kubeconfig := flags.String("kubeconfig", "", "the `file` that names the API server")
	global := flags.String("global-namespace", "olm", "the `namespace` whose catalogs every namespace sees")
	withCatalog := flags.Bool("catalog-operator", true, "run the catalog operator")
	withOLM := flags.Bool("olm-operator", true, "run the olm-operator and its controllers")
	_ = flags.Parse(os.Args[1:]) // it exits on an error
	if *kubeconfig == "" {
		logrus.Fatal("--kubeconfig is required")
	}

	// No proxy applies, and OLM does not turn on the checks that it runs when CI is set.
	os.Clearenv()
	// OLM dials a catalog's Service by name. The lookup fails here, as for a catalog that is down.
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("names are not looked up in tests")
	}}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // an error also means that the test has gone
		os.Exit(0)
	}()

	ctx := context.Background()
	if *withCatalog {
		if err := startCatalogOperator(ctx, *kubeconfig, *global); err != nil {
			logrus.Fatal("catalog operator: ", err)
		}
	}
	if *withOLM {
		if err := startOLMOperator(ctx, *kubeconfig, *global); err != nil {
			logrus.Fatal("olm-operator: ", err)
		}
	}
	fmt.Println("ready")
	logrus.AddHook(resolutionPrinter{})
	select {}
}
