package main

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/mixseg/mixseg/pipeline/testbed"
)

// The test runs itself again in a mount namespace of its own, where it can have a small disk.
func TestABatchWaitsOutAFullDisk(t *testing.T) {
	slow(t)
	t.Parallel()
	const inside = "MIXSEG_TEST_NAMESPACE"
	if os.Getenv(inside) == "" {
		again := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), inside+"=1")
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		out, err := again.CombinedOutput()
		if again.ProcessState == nil || bytes.Contains(out, []byte("--- SKIP")) {
			t.Skipf("this system allows no mount namespace: %v %s", err, out)
		} else if err != nil {
			t.Fatalf("%s", out)
		}
		return
	}
	s := newStudy(t, 6, "NATS_URL="+testbed.NATS(t).URL)
	check(t, os.Mkdir(s.at("disk"), 0o777))
	if err := syscall.Mount("tmpfs", s.at("disk"), "tmpfs", 0, "size=32m"); err != nil {
		t.Skip(err)
	}
	defer syscall.Unmount(s.at("disk"), syscall.MNT_DETACH) //nolint:errcheck // it goes with the namespace
	s.succeed(s.submit("disk/out", "--detach"))
	var disk syscall.Statfs_t
	check(t, syscall.Statfs(s.at("disk"), &disk))
	check(t, os.WriteFile(s.at("disk/ballast"), make([]byte, int(disk.Bavail)*int(disk.Bsize)-100<<10), 0o666))
	w := s.worker()
	w.Await("no space left on device")
	w.Await("delay=2s")
	if s.succeeded("disk/out") {
		t.Fatal("_SUCCESS on a full disk")
	}
	check(t, os.Remove(s.at("disk/ballast")))
	s.succeed(s.start("submit", "wait", s.at("disk/out")))
	s.expect("disk/out", s.undisturbed(), true)
}
