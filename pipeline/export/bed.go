package export

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/pipeline/usage"
)

// longRun is the default for Request.MinMissing in BED: the Ns that stand for an assembly gap of unknown size.
const longRun = 100

// A bedTrack writes BED9 to a spool, from which the sequences are then copied in the order of their names.
type bedTrack struct {
	binWidth float64
	// names and colours are the fields of each state.
	names, colours []string
	spool          *bufio.Writer
	size           int64
	blocks         []bedBlock

	key          results.Key
	chrom        string
	scale, width float64
	started      bool // the sequence has a block
	line         []byte
}

// A bedBlock is the lines of one sequence.
type bedBlock struct {
	chrom, source string
	start, end    int64 // on the chromosome
	from, to      int64 // in the spool
}

func (e *exporter) writeBED(ctx context.Context, w *bufio.Writer) error {
	spool, err := os.CreateTemp("", "mixseg-*.bed")
	if err != nil {
		return err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	t := &bedTrack{binWidth: e.BinWidth, spool: bufio.NewWriterSize(spool, bufferSize)}
	for k, c := range results.NewPalette(e.run.States).Colours {
		t.names, t.colours = append(t.names, bedText(e.run.States[k])), append(t.colours, fmt.Sprintf("\t%d,%d,%d\n", c.R, c.G, c.B))
	}
	if err := cmp.Or(e.writeTrack(ctx, t), t.spool.Flush()); err != nil {
		return err
	}

	slices.SortStableFunc(t.blocks, func(a, b bedBlock) int {
		return cmp.Or(strings.Compare(a.chrom, b.chrom), cmp.Compare(a.start, b.start))
	})
	for i := 1; i < len(t.blocks); i++ {
		if a, b := t.blocks[i-1], t.blocks[i]; a.chrom == b.chrom && a.end > b.start {
			return usage.Errorf("%s and %s both cover %q, and one track cannot tell them apart. Export each with --source", a.source, b.source, a.chrom)
		}
	}
	for _, b := range t.blocks {
		if _, err := w.ReadFrom(io.NewSectionReader(spool, b.from, b.to-b.from)); err != nil {
			return err
		}
	}
	return nil
}

func (t *bedTrack) begin(q *results.Sequence) (int, error) {
	if q.Timed() {
		return 0, usage.Errorf("BED needs coordinates, but column %q holds times. Use --format events", q.Order.Name)
	}
	t.key, t.chrom, t.started = q.Key, bedText(q.ID), false
	// Positions that rise by 1 count bins. Any others are coordinates already.
	if t.scale, t.width = 1, cmp.Or(t.binWidth, q.Step, 1); q.Step <= 1 {
		t.scale = cmp.Or(t.binWidth, 1)
	}
	return longRun, nil
}

func (t *bedTrack) add(s segment) error {
	const largest = 1 << 53
	start, end := s.first*t.scale, min(s.last*t.scale+t.width, s.next*t.scale)
	if start < 0 || end > largest || start != math.Trunc(start) || end != math.Trunc(end) {
		return usage.Errorf("BED needs whole coordinates from 0, but %q of %s has a segment from %g to %g. Use --format events or csv",
			t.key.ID, t.key.Source, start, end)
	}
	line := append(t.line[:0], t.chrom...)
	line = strconv.AppendInt(append(line, '\t'), int64(start), 10)
	line = strconv.AppendInt(append(line, '\t'), int64(end), 10)
	coordinates := line[len(t.chrom):]
	line = append(append(line, '\t'), t.names[s.state]...)
	line = strconv.AppendInt(append(line, '\t'), int64(min(math.Round(1000*s.confidence), 1000)), 10)
	t.line = append(append(append(line, "\t."...), coordinates...), t.colours[s.state]...)

	if !t.started {
		t.started, t.blocks = true, append(t.blocks, bedBlock{chrom: t.chrom, source: t.key.Source, start: int64(start), from: t.size})
	}
	t.size += int64(len(t.line))
	block := &t.blocks[len(t.blocks)-1]
	block.end, block.to = int64(end), t.size
	_, err := t.spool.Write(t.line)
	return err
}

// bedText keeps a name as it is, but for what would end its field or make its line a comment. That is percent-encoded.
func bedText(name string) string {
	var b strings.Builder
	for i, r := range cmp.Or(name, ".") {
		if unicode.IsControl(r) || i == 0 && r == '#' {
			fmt.Fprintf(&b, "%%%02X", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
