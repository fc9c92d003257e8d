package results

import "testing"

// SetPieceRows has short sequences read in pieces, until the test ends.
func SetPieceRows(t *testing.T, rows int) {
	old := pieceRows
	pieceRows = rows
	t.Cleanup(func() { pieceRows = old })
}
