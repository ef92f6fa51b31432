// Package testbus runs real NATS servers on loopback. Only tests import it.
package testbus

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
)

// Node is one server with JetStream. It keeps its ports and its disk when it is killed, and ends with its test.
type Node struct {
	test    testing.TB
	address string
	dir     string
	flags   []string
	process *exec.Cmd
}

// Start returns a server that listens. The flags are those of nats-server.
func Start(t testing.TB, flags ...string) *Node {
	t.Helper()
	return start(t, testenv.FreeAddress(t), flags)
}

// StartCluster returns three servers that are joining each other, and the URL that names them all.
func StartCluster(t testing.TB) (nodes []*Node, url string) {
	t.Helper()
	addresses := testenv.FreeAddresses(t, 6)
	routes := "nats://" + strings.Join(addresses[3:], ",nats://")
	for i, address := range addresses[:3] {
		nodes = append(nodes, start(t, address, []string{
			"--server_name", "node" + strconv.Itoa(i), "--cluster_name", "test", "--cluster", "nats://" + addresses[3+i], "--routes", routes,
		}))
	}
	return nodes, "nats://" + strings.Join(addresses[:3], ",nats://")
}

func start(t testing.TB, address string, flags []string) *Node {
	t.Helper()
	if _, err := exec.LookPath("nats-server"); err != nil {
		testenv.Missing(t, "nats-server")
	}
	n := &Node{test: t, address: address, dir: t.TempDir(), flags: flags}
	t.Cleanup(n.Kill)
	n.Restart()
	return n
}

// URL has no credentials.
func (n *Node) URL() string { return "nats://" + n.address }

// Kill gives the server no time to say farewell.
func (n *Node) Kill() {
	if n.process != nil {
		_ = n.process.Process.Kill()
		_ = n.process.Wait()
		n.process = nil
	}
}

// Restart starts a server that was killed, and waits until it listens.
func (n *Node) Restart() {
	n.test.Helper()
	host, port, _ := net.SplitHostPort(n.address)
	log := filepath.Join(n.dir, "log")
	process := exec.Command("nats-server", append([]string{"--addr", host, "--port", port, "--jetstream", "--store_dir", n.dir, "--log", log}, n.flags...)...)
	if err := process.Start(); err != nil {
		n.test.Fatal(err)
	}
	n.process = process
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", n.address); err == nil {
			conn.Close()
			return
		}
	}
	output, _ := os.ReadFile(log)
	n.test.Fatalf("nats-server did not start:\n%s", output)
}
