package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
)

// startNginx runs the contents of an http block, which listens at address, with its own files in dir.
func startNginx(t testing.TB, dir, address string, workers int, http string) *service {
	t.Helper()
	if _, err := exec.LookPath("nginx"); err != nil {
		testenv.Missing(t, "nginx")
	}
	config := fmt.Sprintf(`daemon off; pid nginx.pid; error_log stderr; worker_processes %d; worker_rlimit_nofile 16384;
		events { worker_connections 2048; }
		http { client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .; %s }`, workers, http)
	if os.Geteuid() == 0 { // or the workers could not read the test's files
		config = "user root; " + config
	}
	if err := os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config), 0o644); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.Stderr = t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	s := &service{URL: "http://" + address + "/", cmd: cmd, stop: sync.OnceFunc(func() { _ = cmd.Process.Signal(syscall.SIGTERM); _ = cmd.Wait() })}
	t.Cleanup(s.stop)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			return s
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}
