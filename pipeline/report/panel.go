package report

import (
	"context"
	"runtime"
	"slices"

	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// tracksBudget is the bytes of all tracks. Only noisy paths through many states reach it.
const tracksBudget = 5 << 20

// A panel shows one sequence.
type panel struct {
	*entry
	Tracks *drawing
	// Binned says that a column of the tracks stands for several observations.
	Binned bool
	// Hidden counts the model's columns that there is no room for.
	Hidden int
	Gaps   int
	Ladder []*drawing
	// Impossible says that some rung's path has probability zero.
	Impossible bool

	rowSeconds float64
	rungs      []rung
}

func (p *page) drawSequences(ctx context.Context, entries []*entry) error {
	only, panels := map[string][]string{}, map[results.Key]*panel{}
	for _, e := range entries {
		only[e.Source], panels[e.Key] = append(only[e.Source], e.ID), &panel{entry: e}
		p.Panels = append(p.Panels, panels[e.Key])
	}
	if err := p.drawLadders(ctx, only, panels); err != nil || !p.Has(schemas.Alignments) && !p.Has(schemas.Segments) {
		return err
	}
	visitors := make([]func(*results.Piece) error, runtime.GOMAXPROCS(0))
	for i := range visitors {
		var b *bins
		visitors[i] = func(piece *results.Piece) error {
			if piece.Start == 0 {
				b = newBins(p.Run, piece.Length)
			}
			if b.add(piece); piece.End == piece.Length {
				p.drawTracks(panels[piece.Key], piece.Sequence, b)
			}
			return nil
		}
	}
	err := p.Walk(ctx, results.Query{Kept: true, Confidence: true, Observations: true, Only: only}, visitors...)
	if err != nil && ctx.Err() == nil && !p.Has(schemas.Alignments) { // The inputs may have moved; the rest of the page holds.
		p.Notes, err = append(p.Notes, "Some paths are not drawn: "+err.Error()), nil
	}
	return err
}

// trim drops sequences, from the last, until the tracks are within their budget. It refuses to drop one that was asked for.
func (p *page) trim() error {
	size := 0
	for i, panel := range p.Panels {
		if size += panel.Tracks.size(); size <= tracksBudget || i == 0 {
			continue
		}
		if panel.asked {
			return usage.Errorf("--sequence: these paths change state so often that a page has room for only %d of them; ask for fewer at a time", i)
		}
		for _, dropped := range p.Panels[i:] {
			dropped.Anchor = ""
		}
		p.Panels = p.Panels[:i]
		break
	}
	return nil
}

// Legend lists the states to show beside a sequence, unless they are too many to tell apart by colour.
func (p *page) Legend() []stateRow {
	if len(p.StateRows) > maxLanes {
		return nil
	}
	return p.StateRows
}

// LacksEnds reports whether the PMAP or the Viterbi path is not among the alignments.
func (p *page) LacksEnds() bool {
	has := func(alpha float64) bool {
		return slices.ContainsFunc(p.Paths(), func(path results.Path) bool { return path.Alpha != nil && *path.Alpha == alpha })
	}
	return p.Has(schemas.Alignments) && (!has(0) || !has(1))
}
