package main

import (
	"log"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	if err := os.Chdir("../.."); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func Example() {
	main()
	// Output:
	// ledger.v1.10.0 registry.example/ledger:1.10.0
	// courier.v0.4.0 registry.example/courier:0.4.0
	// shop.v2.0.0 registry.example/shop:2.0.0
}
