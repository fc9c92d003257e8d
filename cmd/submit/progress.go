package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"
)

const (
	barWidth    = 24
	redrawEvery = 100 * time.Millisecond
	logEvery    = 10 * time.Second
)

// progress shows how far a command has come, on stderr: a bar on a terminal, and occasional lines elsewhere.
// Its methods are safe for concurrent use.
type progress struct {
	mu      sync.Mutex
	w       io.Writer
	columns int // of the terminal; 0 if there is none
	drawn   int // length of the bar on the screen
	start   time.Time
	first   float64 // share done at start, which a resumed batch got for free
	shown   time.Time
}

func newProgress(c *cli.Context) *progress {
	p := &progress{w: c.App.ErrWriter, shown: time.Now()}
	if file, ok := p.w.(*os.File); ok {
		p.columns, _, _ = term.GetSize(int(file.Fd()))
	}
	return p
}

// Update says that a share of the work, from 0 to 1, is done. The detail follows the bar.
func (p *progress) Update(share float64, detail string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	share = min(share, 1)
	if p.start.IsZero() || share < p.first {
		p.start, p.first = now, share
	}
	every := max(logEvery, now.Sub(p.start)/20) // A night makes about a hundred lines.
	if p.columns > 0 {
		every = redrawEvery
	}
	if now.Sub(p.shown) < every {
		return
	}
	p.shown = now

	line := fmt.Sprintf("%3d%%  %s", int(100*share), detail)
	if elapsed := now.Sub(p.start); share > p.first && elapsed > time.Second {
		left := time.Duration(float64(elapsed) * (1 - share) / (share - p.first))
		line += fmt.Sprintf(", %s left", left.Round(time.Second))
	}
	if p.columns <= 0 {
		fmt.Fprintln(p.w, line)
		return
	}
	line = fmt.Sprintf("[%-*s] %s", barWidth, strings.Repeat("=", int(barWidth*share)), line)
	fmt.Fprintf(p.w, "\r%-*.*s", p.drawn, p.columns-1, line)
	p.drawn = min(len(line), p.columns-1)
}

// Note writes a line of its own.
func (p *progress) Note(text string) {
	p.Clear()
	fmt.Fprintln(p.w, printable(text))
}

// Clear takes the bar off the screen. Call it before printing the result.
func (p *progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drawn > 0 {
		fmt.Fprintf(p.w, "\r%*s\r", p.drawn, "")
		p.drawn = 0
	}
}
