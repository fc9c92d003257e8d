package main

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestProgress(t *testing.T) {
	for columns, want := range map[int]string{
		0:  `^ 75%  3 of 4 jobs, 1h0m\ds left\n$`,
		80: `^\r\[={18} {6}\]  75%  3 of 4 jobs, 1h0m\ds left\r +\r$`,
		20: `^\r\[={18}\r {19}\r$`,
	} {
		var out strings.Builder
		// A resumed batch: the half that was done at the start says nothing of the speed.
		p := &progress{w: &out, columns: columns, start: time.Now().Add(-time.Hour), first: 0.5}
		p.Update(0.75, "3 of 4 jobs")
		if p.Clear(); !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("with %d columns it shows %q", columns, out.String())
		}
	}
}

func TestPrintable(t *testing.T) {
	if got := printable("a\x1b[2Jb\r\n"); got != "a�[2Jb�\n" {
		t.Errorf("got %q", got)
	}
	if got := shellWord("it's $HOME"); got != `'it'\''s $HOME'` {
		t.Errorf("got %s", got)
	}
}
