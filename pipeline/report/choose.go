package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/results"
	"github.com/mixseg/mixseg/pipeline/usage"
)

const rankingSize = 6

// A ranking keeps the entries with the lowest scores.
type ranking struct {
	Entries []*entry
	size    int
	score   func(*entry) float64
}

func (r *ranking) compare(a, b *entry) int {
	if order := cmp.Compare(r.score(a), r.score(b)); order != 0 {
		return order
	}
	return cmp.Or(discover.Compare(a.Source, b.Source), discover.Compare(a.ID, b.ID))
}

func (r *ranking) offer(e *entry) {
	if len(r.Entries) < r.size || r.compare(e, r.Entries[r.size-1]) < 0 {
		at, _ := slices.BinarySearchFunc(r.Entries, e, r.compare)
		r.Entries = slices.Insert(r.Entries, at, e)
		r.Entries = r.Entries[:min(len(r.Entries), r.size)]
	}
}

func names(asked string, key results.Key) bool {
	rest, ok := strings.CutSuffix(asked, key.ID)
	return ok && (rest == "" || rest == key.Source+":")
}

// meet takes note of an aligned sequence.
func (c *census) meet(e *entry) {
	c.first.offer(e)
	for i, asked := range c.asked {
		if names(asked, e.Key) {
			c.found[i] = append(c.found[i], e)
		}
	}
}

// choose returns the sequences to draw: those asked for, then as many of the ranked and the first as there is room for.
func (c *census) choose() ([]*entry, error) {
	var drawn []*entry
	add := func(entries ...*entry) {
		for _, e := range entries {
			if e.Anchor == "" && len(drawn) < MaxDrawn {
				e.Anchor, drawn = "chosen", append(drawn, e)
			}
		}
	}
	for i, found := range c.found {
		if len(found) == 0 {
			return nil, c.notFound(c.asked[i])
		}
		slices.SortFunc(found, c.first.compare)
		if add(found...); found[len(found)-1].Anchor == "" {
			return nil, usage.Errorf("--sequence names more than %d sequences. Pick among the %d with id %q as SOURCE:ID, such as %q",
				MaxDrawn, len(found), found[0].ID, found[0].Source+":"+found[0].ID)
		}
	}
	asked := len(drawn)
	add(slices.Concat(c.Unlikely.Entries, c.Unsure.Entries, c.Unproven.Entries, c.first.Entries)...)
	slices.SortFunc(drawn[asked:], c.first.compare)
	for i, e := range drawn {
		e.Anchor, e.asked = fmt.Sprint("sequence-", i+1), i < asked
	}
	return drawn, nil
}

func (c *census) notFound(asked string) error {
	for _, f := range c.run.Status.Failures {
		if names(asked, results.Key{Source: f.Source, ID: f.SequenceID}) {
			return usage.Errorf("--sequence: %q failed, so it has no path to draw: %s", asked, f.Message)
		}
	}
	var example string
	if len(c.first.Entries) > 0 {
		example = fmt.Sprintf("; the first is %q", c.first.Entries[0].ID)
	}
	return usage.Errorf("--sequence: no aligned sequence has the id %q%s", asked, example)
}
