package pipeline

import (
	"fmt"
	"os"
	"runtime"
	"testing"
)

var used []byte

func TestPreferringHugePagesTouchesNoMemory(t *testing.T) {
	resident := func() (pages int) {
		text, _ := os.ReadFile("/proc/self/statm")
		if _, err := fmt.Sscan(string(text), new(int), &pages); err != nil {
			t.Fatal(err)
		}
		return pages * os.Getpagesize()
	}
	// Go clears the whole of a new block that starts on pages which have been in use.
	used = make([]byte, 16<<20)
	used = nil
	runtime.GC()
	before := resident()
	preferHugePages()
	if grown := resident() - before; grown > 128<<20 {
		t.Errorf("resident memory grew by %d MiB", grown>>20)
	}
}
