//go:build !unix

package store

import "os"

// lock does nothing, since Windows cannot lock a folder: the moment between a
// swap's check and its rename is unguarded.
func lock(*os.File) {}
