package emission

import "github.com/mixseg/mixseg/segment/kernel"

// lagWindow holds a stretch of numeric columns beside their earlier values.
type lagWindow struct {
	block   *Autoregressive
	columns []laggedColumn
	n       int
	scratch kernel.Planes
	line    kernel.Planes // one column, from Order steps before the stretch
	holes   []int32
}

type laggedColumn struct {
	values     []float64
	incomplete bool
	lags       kernel.Planes // row i is the values i steps before, less the baseline; 0 if missing
	unusable   [][2]int      // the ranges of time that lack a value or a lag
}

func (w *lagWindow) reset(columns []Series) (err error) {
	for j, name := range w.block.Columns {
		c := &w.columns[j]
		c.values = columns[j].Numbers
		if c.incomplete, err = checkNumbers(name, c.values); err != nil {
			return err
		}
	}
	return nil
}

func (w *lagWindow) load(from, n int) {
	order := w.block.Order
	w.n = n
	grow(&w.scratch, 3, n)
	grow(&w.line, 1, order+n+kernel.Pad)
	line, absent := w.line.Row(0, order+n), max(order-from, 0)
	for j := range w.columns {
		c := &w.columns[j]
		clear(line[:absent])
		centred(line[absent:], c.values[from-order+absent:from+n], w.block.baseline(j))
		if c.unusable = append(c.unusable[:0], [2]int{0, min(absent, n)}); c.incomplete {
			w.holes = clearMissing(line, w.holes[:0])
			for _, hole := range w.holes {
				last := c.unusable[len(c.unusable)-1][1]
				c.unusable = append(c.unusable, [2]int{max(int(hole)-order, last), min(int(hole)+1, n)})
			}
		}
		grow(&c.lags, order+1, n)
		for i := range order + 1 {
			copy(c.lags.Row(i, n), line[order-i:])
		}
	}
}

func (c *laggedColumn) clearUnusable(row []float64) {
	for _, r := range c.unusable {
		clear(row[r[0]:r[1]])
	}
}
