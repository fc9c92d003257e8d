package parquet

import "github.com/mixseg/mixseg/codec"

// A Spread says how many values of a column are gathered at once when rows are grouped by id.
type Spread struct {
	// Likely counts those in the row groups that start or end with one id.
	Likely int64
	// Single counts those in row groups that have one and the same id.
	Single int64
	// Mixed counts those in several row groups that span the same ids, as when rows are shuffled.
	Mixed int64
}

// Spread goes by the statistics of the id columns, and reads no page.
func (t *Table) Spread(id []int, column int) (s Spread) {
	const spelledSize = 16 // bytes in a text, above which it is taken for a string of symbols
	atBound, inRange := map[string]int64{}, map[[2]string]int64{}
	for i := range t.groups {
		chunks := t.groups[i].list(groupColumns)
		var least, greatest string
		known := true
		for _, c := range id {
			statistics := chunks[t.leaves[c].chunk].field(chunkMeta).field(metaStatistics)
			least, greatest = least+statistics.text(statisticsMin), greatest+statistics.text(statisticsMax)
			known = known && statistics.has(statisticsMin)
		}
		meta := chunks[t.leaves[column].chunk].field(chunkMeta)
		values, size := min(max(0, meta.int(metaValues)), 1<<40), min(meta.int(metaSize), 1<<40)
		if t.leaves[column].Type == codec.Text && size > spelledSize*values {
			values, known = size, false
		}
		if atBound[least] += values; greatest != least {
			atBound[greatest] += values
		}
		s.Likely = max(s.Likely, atBound[least], atBound[greatest])
		if !known || t.leaves[column].List {
			continue
		}
		bounds := [2]string{least, greatest}
		if inRange[bounds] += values; least == greatest {
			s.Single = max(s.Single, inRange[bounds])
		} else if inRange[bounds] > values {
			s.Mixed = max(s.Mixed, inRange[bounds])
		}
	}
	return s
}
