package testenv

import (
	"net"
	"testing"
)

// FreeAddresses returns different ones on loopback, for programs that cannot choose a port themselves.
func FreeAddresses(t testing.TB, count int) (addresses []string) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

// FreeAddress returns one.
func FreeAddress(t testing.TB) string { return FreeAddresses(t, 1)[0] }
