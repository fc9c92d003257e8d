package worker

import (
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// defaultBudget is three quarters of the machine's memory or the cgroup's limit,
// whichever is less. The rest is for estimates that fall short, and the page cache.
func defaultBudget() int64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = 4 << 30
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		total = min(total, limit)
	}
	return int64(total / 4 * 3)
}

// limitMemory makes the collector work harder near the budget, unless the user
// has set GOMEMLIMIT. The margin is for the program itself.
func limitMemory(budget int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(budget + 32<<20)
	}
}
