package kernel

// Form is a sum of squares of affine functions of the observed columns: what a
// Gaussian's exponent is once its covariance is factored. Its value is
//
//	Base + Scale·Σ (shift + Σ_d weights[d]·x[first+d])²
//
// with one term for each call of AddSquare.
type Form struct {
	Base, Scale float64
	squares     []square
	weights     []float64
	columns     int
}

type square struct {
	first, count int
	shift        float64
}

// AddSquare adds a term over the columns first, first+1, and so on. It needs at
// least one weight.
func (f *Form) AddSquare(first int, shift float64, weights ...float64) {
	if len(weights) == 0 || first < 0 {
		panic("kernel: a square needs a column")
	}
	f.squares = append(f.squares, square{first, len(weights), shift})
	f.weights = append(f.weights, weights...)
	f.columns = max(f.columns, first+len(weights))
}

// SumSquares sets dst[t] to the form's value at column t of x.
func SumSquares(dst []float64, x Planes, f *Form) {
	n := len(dst)
	if len(f.squares) > 0 && sumSquaresFast(padded(dst, n), x.check(f.columns, n), f) {
		return
	}
	var z, sums [Pad]float64
	for from := 0; from < n; from += Pad {
		weights := f.weights
		clear(sums[:])
		for _, s := range f.squares {
			for t := range z {
				z[t] = s.shift
			}
			for d, w := range weights[:s.count] {
				for t, value := range (*[Pad]float64)(x.Data[(s.first+d)*x.Stride+from:]) {
					z[t] = fma(w, value, z[t])
				}
			}
			for t := range z {
				sums[t] = fma(z[t], z[t], sums[t])
			}
			weights = weights[s.count:]
		}
		for t := range dst[from:min(from+Pad, n)] {
			dst[from+t] = fma(sums[t], f.Scale, f.Base)
		}
	}
}

// SmallTable is the widest table that Lookup can hold in registers.
const SmallTable = 16

// Lookup sets row k of dst to table[k·width+codes[t]], for every row of dst.
// Every code is below width. A width of exactly SmallTable is the fastest, so
// pad a narrower table to that.
func Lookup[Code uint16 | int32](dst Planes, codes []Code, table []float64, width int) {
	rows, done := dst.Rows(), 0
	table = table[:rows*width]
	if short, ok := any(codes).([]uint16); ok && width == SmallTable {
		done = lookupFast(dst.check(rows, len(codes)), short, table)
	}
	codes = codes[done:]
	for k := range rows {
		values, row := table[k*width:(k+1)*width], dst.Data[k*dst.Stride+done:][:len(codes)]
		for t, code := range codes {
			row[t] = values[code]
		}
	}
}
