//go:build !linux

package measure

import "os"

func shrink() {}

func resident(*os.ProcessState) int64 { return 0 }
