//go:build !linux

package measure

import "os"

func resident(*os.ProcessState) int64 { return 0 }
