package store

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/terrella-viewer/terrella/terrain/store/internal/files"
	"github.com/terrella-viewer/terrella/terrain/store/internal/storetest"
)

const (
	diskVariable = "TERRELLA_STORE_TEST_DISK"
	pageSize     = 4096
)

// TestAFullDisk runs again in a process of its own: once under a limit on file size and, where the system allows it,
// once with a small tmpfs that only that process sees.
func TestAFullDisk(t *testing.T) {
	switch os.Getenv(diskVariable) {
	case "tmpfs":
		fillTmpfs(t)
	case "limit":
		var limit syscall.Rlimit
		wantError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit), nil)
		runOutOfSpace(t, t.TempDir(), syscall.EFBIG, func(free int64) func() {
			wantError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(free), Max: limit.Max}), nil)
			return func() { wantError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit), nil) }
		})
	default:
		rerunOnDisk(t, "limit", nil)
		rerunOnDisk(t, "tmpfs", &syscall.SysProcAttr{
			Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		})
	}
}

func rerunOnDisk(t *testing.T, disk string, namespaces *syscall.SysProcAttr) {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^TestAFullDisk$", "-test.v")
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), diskVariable+"="+disk, "GORACE=atexit_sleep_ms=0"), namespaces
	output, err := cmd.CombinedOutput()
	if err != nil && (namespaces == nil || cmd.ProcessState != nil) {
		t.Fatalf("%s: %v\n%s", disk, err, output)
	}
	t.Logf("%s: error %v\n%s", disk, err, output)
}

func fillTmpfs(t *testing.T) {
	const size = 2 << 20
	mount := t.TempDir()
	if err := syscall.Mount("tmpfs", mount, "tmpfs", 0, "size=2m"); err != nil {
		t.Logf("mounting is not allowed (%v), so the limit on file size stands in", err)
		return
	}
	defer func() { wantError(t, syscall.Unmount(mount, syscall.MNT_DETACH), nil) }()
	ballast := filepath.Join(mount, "ballast")
	runOutOfSpace(t, filepath.Join(mount, "store"), syscall.ENOSPC, func(free int64) func() {
		wantError(t, os.WriteFile(ballast, make([]byte, size), 0o666), syscall.ENOSPC)
		wantError(t, os.Truncate(ballast, must(os.Stat(ballast)).Size()-free), nil)
		return func() { wantError(t, os.Remove(ballast), nil) }
	})
}

// runOutOfSpace publishes with one more page free each time until that works, and collects with none free.
func runOutOfSpace(t *testing.T, dir string, full error, leave func(free int64) (restore func())) {
	s := must(Create(dir))
	before, after := storetest.Full(1, 1), storetest.Full(2, 2)
	old, failures := publish(t, s, "earth", before), 0
	objects := listFiles(t, s, objectsDir)
	for ; ; failures++ {
		restore := leave(int64(failures) * pageSize)
		_, err := tryEdit(t.Context(), s, "earth", old, before, after)
		restore()
		wantEqual(t, len(listFiles(t, s, files.ScratchDir)), 0)
		wantError(t, problemsOf(t, s), nil)
		if err == nil {
			break
		}
		wantError(t, err, full)
		if versionsOn(t, s, "")["earth"] != old {
			wantMessage(t, err, "has moved")
			break
		}
		restore = leave(0)
		must(s.GC(t.Context(), GCOptions{Keep: time.Hour}))
		restore()
		wantEqual(t, listFiles(t, s, objectsDir), objects)
	}
	if failures < 3 {
		t.Errorf("publishing failed only %d times", failures)
	}
	wantPyramid(t, s, versionsOn(t, s, "")["earth"], after)

	must(s.Restore(t.Context(), "unstable", "earth", versionsOn(t, s, "")["earth"]))
	wantError(t, s.Pin(t.Context(), "held", versions{"earth": old}, ""), nil)
	restore := leave(0)
	_, promoteErr := s.Promote(t.Context(), "unstable", "dev")
	unpinErr := s.Unpin(t.Context(), "held")
	restore()
	restore = leave(0)
	report, gcErr := s.GC(t.Context(), GCOptions{})
	restore()
	wantError(t, promoteErr, full)
	wantError(t, errors.Join(unpinErr, gcErr), nil)
	wantEqual(t, len(report.Removed["earth"]), 1)
	wantEqual(t, must(s.Channels(t.Context())), []string{"unstable"})
	wantSound(t, s, 1)
	t.Logf("publishing failed cleanly %d times", failures)
}
