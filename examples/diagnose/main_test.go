package main

import (
	"context"
	"log"
)

func Example() {
	if err := run(context.Background(), []string{"../../testdata/demo/stuck.yaml"}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// error: InstallFailed of CSV retail/ledger.v1.10.0
	// not checked: upgrades and dependencies from catalog olm/main
}
