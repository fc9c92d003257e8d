package kernel

import "math"

// Width returns the length of a row of k states in the arrays of a Chain.
func Width(k int) int {
	for _, width := range [...]int{4, 8, 16} {
		if k <= width {
			return width
		}
	}
	return (k + 31) &^ 31
}

// Matrix is a square matrix of probabilities, laid out for chains.
type Matrix struct {
	states, width int
	// values has a row of width for each state. The padding repeats column 0.
	values []float64
	// The logarithms are cut into strips of four columns. A strip keeps only the
	// rows that hold more than zeros: strips counts them, and rows names them.
	strips []int
	logs   []Quad
	rows   []int
}

// NewMatrix lays out the k×k matrix whose entries at gives.
func NewMatrix(k int, at func(from, to int) float64) *Matrix {
	m := &Matrix{states: k, width: Width(k)}
	m.values = Aligned[float64](k * m.width)
	for i := range m.values {
		from, to := i/m.width, i%m.width
		if to >= k {
			to = 0
		}
		m.values[i] = at(from, to)
	}
	for first := 0; first < k; first += len(Quad{}) {
		before := len(m.rows)
		for from := range k {
			logs, used := Quad{}, false
			for l := range logs {
				if logs[l] = Floor; first+l < k && at(from, first+l) > 0 {
					logs[l], used = math.Log(at(from, first+l)), true
				}
			}
			if used || from == 0 {
				m.logs, m.rows = append(m.logs, logs), append(m.rows, from)
			}
		}
		m.strips = append(m.strips, len(m.rows)-before)
	}
	return m
}

// Chain is one forward or backward recursion over a block of time. Both take
//
//	next[k] = Σ_j row[j]·emission[j][t]·matrix[j][k]
//
// from each row to the next, so neither's rows include their own step's emission.
// Forward, row t gives row t+1. Backward, with the matrix transposed, row t+1
// gives row t, and so belongs to time t.
type Chain struct {
	Matrix   *Matrix
	Emission Planes
	// Rows holds n+1 rows of Width values. The caller fills the first, or the last
	// if Backward.
	Rows     []float64
	Backward bool
	// LogScale receives the logarithm of all that the rows were divided by.
	LogScale float64
	// Least receives, from Advance, the least value of any new row.
	Least float64

	cursor cursor
}

// cursor is where the assembly finds a chain's data, and keeps its results.
type cursor struct {
	least                 Vec
	matrix, emission, row *float64
	step, exponent        int
}

// span returns the first row to read, the first column of emissions, and the
// direction, and checks the chain's shape.
func (c *Chain) span(n int) (row, column, step int) {
	c.Emission.check(c.Matrix.states, n)
	_ = c.Rows[(n+1)*c.Matrix.width-1]
	if c.Backward {
		return n, n - 1, -1
	}
	return 0, 0, 1
}

// Advance runs n steps of every chain on probabilities, rescaling each row by a
// power of two. The chains share a size and a stride, and are interleaved, since
// one alone waits on its own last step.
func Advance(chains []Chain, n int) {
	if advanceFast(chains, n) {
		return
	}
	for i := range chains {
		c := &chains[i]
		k, width := c.Matrix.states, c.Matrix.width
		row, t, step := c.span(n)
		exponent, least := 0, math.Inf(1)
		for range n {
			next := c.Rows[(row+step)*width:][:k]
			// With few states, the even and the odd ones are summed apart.
			var odd [unrolled]float64
			var totals [2]float64
			clear(next)
			for j, p := range c.Rows[row*width:][:k] {
				a, sums, total := float64(p*c.Emission.Data[j*c.Emission.Stride+t]), next, &totals[0]
				if k <= unrolled && j%2 == 1 {
					sums, total = odd[:k], &totals[1]
				}
				*total += a
				for to, m := range c.Matrix.values[j*width:][:k] {
					sums[to] = fma(a, m, sums[to])
				}
			}
			for to, sum := range odd[:min(k, unrolled)] {
				next[to] += sum
			}
			bits := math.Float64bits(totals[0]+totals[1]) & exponentBits
			exponent += int(bits>>52) - 1023
			for to := range next {
				next[to] *= math.Float64frombits(2*oneBits - bits)
				least = lesser(next[to], least)
			}
			row, t = row+step, t+step
		}
		c.LogScale, c.Least = float64(exponent)*math.Ln2, least
	}
}

// AdvanceLogs runs n steps of one chain whose rows and emissions are logarithms,
// no lower than Floor. It loses no state however unlikely, and is some times
// slower than Advance.
func AdvanceLogs(c *Chain, n int) {
	m := c.Matrix
	row, t, step := c.span(n)
	var terms [256]float64
	_ = terms[m.states-1]
	if advanceLogsFast(c, &terms, row, t, step, n) {
		return
	}
	c.LogScale = 0
	for range n {
		top := math.Inf(-1)
		for j, p := range c.Rows[row*m.width:][:m.states] {
			terms[j] = p + c.Emission.Data[j*c.Emission.Stride+t]
			top = greater(terms[j], top)
		}
		c.LogScale += top
		next, logs, rows := c.Rows[(row+step)*m.width:][:m.states], m.logs, m.rows
		for s, count := range m.strips {
			for l := range min(4, m.states-4*s) {
				high, sum := math.Inf(-1), 0.0
				for i, j := range rows[:count] {
					high = greater(terms[j]+logs[i][l], high)
				}
				for i, j := range rows[:count] {
					sum += exp(terms[j]+logs[i][l]-high, expLow)
				}
				next[4*s+l] = greater(high-top+log(sum, Floor), Floor)
			}
			logs, rows = logs[count:], rows[count:]
		}
		row, t = row+step, t+step
	}
}
