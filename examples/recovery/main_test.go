package main

func Example() {
	main()
	// Output:
	// resolution waits for olm/community: connection refused
	// the server is back, and nobody tells the cache
	// the cache reports a change in olm/community
	// install etcd.v1.0.0
}
