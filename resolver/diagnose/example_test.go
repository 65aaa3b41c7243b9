package diagnose_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/opsolve/opsolve/resolver/diagnose"
	"github.com/opsolve/opsolve/resolver/manifest"
)

func ExampleCluster() {
	ctx := context.Background()
	objects, err := manifest.Read(ctx, manifest.Options{}, "../../testdata/demo/stuck.yaml")
	if err != nil {
		log.Fatal(err)
	}

	// With Input.Catalogs, diagnosis also finds dead ends and proves its fixes.
	report, err := diagnose.Cluster(ctx, diagnose.Input{Objects: objects, Now: time.Now()}, diagnose.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range report.Findings {
		fmt.Println(finding.Kind, "about", finding.Object)
		fmt.Println(" ", finding.Fixes[0].Steps[0].Command)
	}
	// Output:
	// InstallFailed about CSV retail/ledger.v1.10.0
	//   kubectl -n retail delete deployments.apps ledger
}
