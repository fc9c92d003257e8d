//go:build !amd64 || purego

package kernel

// Level names the kernels in use.
func Level() string { return "plain" }

func logAddFast(_, _ []float64) bool                                       { return false }
func addScaledFast([]float64, float64, []float64) bool                     { return false }
func shiftFast([]float64, float64, []float64) bool                         { return false }
func mulFast(_, _, _ []float64) bool                                       { return false }
func divFast(_, _, _ []float64) bool                                       { return false }
func dotFast(_ *[Pad]float64, _, _ []float64) bool                         { return false }
func sumFast(*[Pad]float64, []float64) bool                                { return false }
func sumSquaresFast([]float64, Planes, *Form) bool                         { return false }
func lookupFast(Planes, []uint16, []float64) int                           { return 0 }
func expFast(_, _ Planes, _, _ int, _ float64) bool                        { return false }
func logFast(_, _ Planes, _, _ int, _ float64) bool                        { return false }
func relativeFast(Planes, int, []float64) (float64, bool)                  { return 0, false }
func normalizeFast(_, _, _ Planes, _, _ int, _ float64) bool               { return false }
func argMaxFast([]uint8, Planes, int) (float64, bool)                      { return 0, false }
func transposeFast(_ Planes, _, _ []float64, _, _ int) bool                { return false }
func advanceFast([]Chain, int) bool                                        { return false }
func advanceLogsFast(_ *Chain, _ *[256]float64, _, _, _, _ int) bool       { return false }
func mixFast([]Vec, *Vec, []float64) bool                                  { return false }
func viterbiFast(_ *Trellis, _ []Term, _ int, _, _ []Vec, _ []Word) bool   { return false }
func bestFast(*Vec, *Word, []Vec) bool                                     { return false }
func traceFast([]Word, *Word, []Word, int) bool                            { return false }
func interleaveFast(_ []Quad, _ *[4]Planes, _, _ int) bool                 { return false }
func tallyFast(*Totals, int, *Word, []Word, []Quad, int, []Quad, int) bool { return false }
