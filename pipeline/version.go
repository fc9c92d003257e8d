package pipeline

import "runtime/debug"

// version is set by release builds: -ldflags "-X github.com/mixseg/mixseg/pipeline.version=v1.2.3".
var version string

// Version names this build: the release, or else what the Go tool recorded of the module and its commit.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
