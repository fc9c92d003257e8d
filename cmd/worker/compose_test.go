//go:build unix

package main

import (
	"debug/elf"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/pipeline/testbed"
)

type composeFile struct {
	Configs  map[string]struct{ Content string }
	Services map[string]struct {
		Entrypoint, Command []string
		Environment         map[string]*string
		User                string
		ContainerName       string `json:"container_name"`
		Ports               []struct {
			HostIP string `json:"host_ip"`
		}
	}
}

func composeConfig(t *testing.T, variables ...string) ([]byte, error) {
	if _, err := exec.LookPath("docker-compose"); err != nil {
		t.Skip("needs docker-compose")
	}
	command := exec.Command("docker-compose", "--env-file", os.DevNull, "--profile", "tools", "config", "--format", "json")
	command.Dir, command.Env = testbed.Root(), testbed.Env(variables...)
	return command.CombinedOutput()
}

func TestComposeHasNoDefaultPassword(t *testing.T) {
	if out, err := composeConfig(t, "MIXSEG_DATA="+t.TempDir()); err == nil || !strings.Contains(string(out), "set NATS_PASSWORD") {
		t.Errorf("%v: %s", err, out)
	}
}

// The services run as plain processes, with their own commands, variables and
// configuration. Only the containers' paths and addresses are replaced.
func TestComposeServicesWorkTogether(t *testing.T) {
	t.Parallel()
	s := newStudy(t, 4)
	out, err := composeConfig(t, "MIXSEG_DATA="+s.local, `NATS_PASSWORD=12e3 #{a},"b"\`)
	var compose composeFile
	if err != nil || json.Unmarshal(out, &compose) != nil {
		t.Fatalf("%v: %s", err, out)
	}
	address, monitor, folder := testbed.Address(t), testbed.Address(t), t.TempDir()
	local := strings.NewReplacer("$$", "$", "/data", s.local, "/store", folder, "/etc/nats", folder,
		"0.0.0.0:4222", address, "nats:4222", address, "127.0.0.1:8222", monitor).Replace
	check(t, os.WriteFile(filepath.Join(folder, "mixseg.conf"), []byte(local(compose.Configs["nats"].Content)), 0o600))
	if !strings.Contains(compose.Configs["nats"].Content, "listen: 0.0.0.0:4222") {
		t.Fatal("the broker's address would not be replaced")
	}
	up := func(name string, args ...string) *testbed.Process {
		service := compose.Services[name]
		for _, port := range service.Ports {
			if !net.ParseIP(port.HostIP).IsLoopback() {
				t.Errorf("%s publishes a port beyond loopback", name)
			}
		}
		if name != "nats" && (service.Ports != nil || service.ContainerName != "" || service.User != "1000:1000") {
			t.Errorf("%s cannot scale, or has the wrong user", name)
		}
		if args == nil {
			for _, arg := range service.Command {
				args = append(args, local(arg))
			}
		}
		command := s.command(service.Entrypoint[0], args...)
		for variable, value := range service.Environment {
			if value != nil {
				command.Env = append(command.Env, variable+"="+local(*value))
			}
		}
		return testbed.Start(t, command)
	}
	up("nats").Await("Server is ready")
	up("worker").Await("connected to the broker")
	up("worker").Await("connected to the broker")
	s.succeed(up("submit"))
	s.succeed(up("submit", slices.Concat([]string{"run", "in", "--out", "out"}, s.options)...))
	s.expect("out", s.undisturbed(), true)
	s.submit("stranger", "--nats", address).Await("NATS_PASSWORD")
}

func TestTheImageHasStaticBinariesAndIsNotRoot(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(testbed.Root(), "Dockerfile"))
	check(t, err)
	if !regexp.MustCompile(`(?m)^USER [1-9]`).Match(text) {
		t.Error("the image runs as root")
	}
	if slow(t); runtime.GOOS != "linux" || os.Getenv("CGO_ENABLED") != "0" {
		t.Skip("needs Linux and CGO_ENABLED=0, or it would compile every package a second time")
	}
	t.Parallel()
	image := t.TempDir()
	line := regexp.MustCompile(`RUN (.*go build.*)`).FindSubmatch(text)[1]
	build := exec.Command("sh", "-c", strings.ReplaceAll(string(line), "/image", image))
	build.Dir = testbed.Root()
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, name := range []string{"submit", "worker"} {
		path := filepath.Join(image, "usr/local/bin", name)
		binary, err := elf.Open(path)
		check(t, err)
		defer binary.Close()
		if binary.Section(".interp") != nil {
			t.Errorf("%s needs a loader", name)
		}
		check(t, exec.Command(path, "--version").Run())
	}
}
