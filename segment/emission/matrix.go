package emission

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mixseg/mixseg/segment/kernel"
)

// Matrices here are square, flat and row-major. Factoring, solving and inverting run
// once for each partly missing observation, mostly on a few rows, where gonum's
// checks and allocations would cost more than the arithmetic.

// factor replaces the lower triangle of a by its Cholesky factor L, with the
// reciprocals of L's diagonal in place of it, and returns ln det a. It reports
// false if a is not clearly positive definite; the factor is finite even so.
func factor(a []float64, n int) (logDet float64, ok bool) {
	det, ok := 1.0, true
	for j := range n {
		row, diagonal := a[j*n:][:j], a[j*n+j]
		pivot := diagonal - dot(row, row)
		if !(pivot > 1e-14*diagonal) {
			pivot, ok = max(diagonal, anyVariance.low), false
		}
		scale, i := 1/math.Sqrt(pivot), j+1
		a[j*n+j] = scale
		for ; i+4 <= n; i += 4 {
			b, c, d, e := a[i*n:], a[(i+1)*n:], a[(i+2)*n:], a[(i+3)*n:]
			sb, sc, sd, se := dot4(row, b, c, d, e)
			b[j], c[j], d[j], e[j] = (b[j]-sb)*scale, (c[j]-sc)*scale, (d[j]-sd)*scale, (e[j]-se)*scale
		}
		for ; i < n; i++ {
			a[i*n+j] = (a[i*n+j] - dot(row, a[i*n:])) * scale
		}
		if det *= pivot; det < 1e-150 || det > 1e150 {
			logDet, det = logDet+math.Log(det), 1
		}
	}
	return logDet + math.Log(det), ok
}

// solve replaces x by a⁻¹x, given a's factor.
func solve(l, x []float64) {
	n := len(x)
	for i := range x {
		x[i] = (x[i] - dot(x[:i], l[i*n:])) * l[i*n+i]
	}
	for i := n - 1; i >= 0; i-- {
		x[i] *= l[i*n+i]
		axpy(x[:i], -x[i], l[i*n:])
	}
}

// invert sets dst to a⁻¹, given a's factor, which it replaces by L⁻¹.
func invert(dst, l []float64, n int) {
	clear(dst[:n*n])
	for i := range n {
		row := l[i*n:][:i+1]
		for j := range i {
			weight := -row[j] * row[i]
			row[j] = 0
			axpy(row[:j+1], weight, l[j*n:])
		}
		for j, x := range row {
			axpy(dst[j*n:][:j+1], x, row)
		}
	}
	for i := range n {
		for j := range i {
			dst[j*n+i] = dst[i*n+j]
		}
	}
}

func dot(a, b []float64) (total float64) {
	b = b[:len(a)]
	for i, x := range a {
		total += x * b[i]
	}
	return total
}

// dot4 takes four products at once, since one alone waits on its own last addition.
func dot4(x, a, b, c, d []float64) (sa, sb, sc, sd float64) {
	a, b, c, d = a[:len(x)], b[:len(x)], c[:len(x)], d[:len(x)]
	for i, v := range x {
		sa, sb, sc, sd = sa+v*a[i], sb+v*b[i], sc+v*c[i], sd+v*d[i]
	}
	return sa, sb, sc, sd
}

func axpy(dst []float64, a float64, x []float64) {
	x = x[:len(dst)]
	for i := range dst {
		dst[i] += a * x[i]
	}
}

// longDot is dot for vectors that may be long.
func longDot(a, b []float64) float64 {
	if len(a) < kernel.Pad {
		return dot(a, b)
	}
	return kernel.Dot(a, b)
}

// addScaled is axpy for vectors that may be long.
func addScaled(dst []float64, a float64, x []float64) {
	whole := len(dst) &^ (kernel.Pad - 1)
	kernel.AddScaled(dst[:whole], a, x[:whole])
	axpy(dst[whole:], a, x[whole:])
}

// addSandwich adds scale·a·b·a to dst. tmp is scratch space.
func addSandwich(dst []float64, scale float64, a, b, tmp []float64, n int) {
	clear(tmp)
	for i := range n {
		for j, x := range a[i*n:][:n] {
			addScaled(tmp[i*n:][:n], x, b[j*n:])
		}
		for j, x := range tmp[i*n:][:n] {
			addScaled(dst[i*n:][:n], scale*x, a[j*n:])
		}
	}
}

// raise makes the covariance a at least diag(floors) in every direction, by
// lifting its low eigenvalues in those units. That is the likeliest covariance
// under the constraint, so EM still climbs.
func raise(a, floors []float64) {
	n := len(floors)
	scaled, unit := mat.NewSymDense(n, nil), func(i, j int) float64 { return math.Sqrt(floors[i]) * math.Sqrt(floors[j]) }
	for i := range n {
		for j := range i + 1 {
			scaled.SetSym(i, j, a[i*n+j]/unit(i, j))
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	if !eigen.Factorize(scaled, true) {
		return
	}
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	// Past this ratio, rounding would undo the floor.
	least := max(1, 1e-12*values[n-1], -1e-12*values[0])
	for e, value := range values {
		if value < least {
			scaled.SymRankOne(scaled, least-value, vectors.ColView(e))
		}
	}
	for i := range a {
		a[i] = scaled.At(i/n, i%n) * unit(i/n, i%n)
	}
}
