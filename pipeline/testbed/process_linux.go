package testbed

import (
	"os/exec"
	"syscall"
)

// dieWithParent leaves no server behind when a test binary is killed or times out.
func dieWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
