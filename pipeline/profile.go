package pipeline

import (
	"fmt"
	"os"
	"runtime/pprof"
)

// Profile writes a CPU profile to the file named by MIXSEG_CPUPROFILE, if that is set, until stop is called.
func Profile() (stop func(), err error) {
	name := os.Getenv("MIXSEG_CPUPROFILE")
	if name == "" {
		return func() {}, nil
	}
	file, err := os.Create(name)
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		return nil, fmt.Errorf("MIXSEG_CPUPROFILE: %w", err)
	}
	return func() { pprof.StopCPUProfile(); file.Close() }, nil
}
