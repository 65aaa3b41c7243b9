package main

import (
	"context"
	"log"
)

func Example() {
	if err := run(context.Background(), "../../testdata/openshift"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// the upgrade is possible
	// on 4.18: SetChannel net/network, channel stable
	// on 4.18: Upgrade net/network, channel stable
}
