// Package pipeline is what the two commands share: the list of job kinds, the version, and the tuning of the process.
//
// Its sub-packages do the work. discover turns arguments into input files, batch plans jobs and commits their
// results, queue and worker carry and run the jobs, and store reads and writes local and S3 places.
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
