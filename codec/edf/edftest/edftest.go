// Package edftest writes small EDF and BDF files for tests.
package edftest

import (
	"cmp"
	"fmt"
	"math"
	"strings"
)

// Patient is the patient field of every file, which must not show up anywhere else.
const Patient = "MCH-0234567 F 02-MAY-1951 Patient_Secret"

// A Signal is a function of time, stored in steps of 0.01 of its unit up to ±300.
type Signal struct {
	Label, Unit string
	Rate        int
	At          func(seconds float64) float64
}

// A Recording has data records of one second.
type Recording struct {
	BDF     bool
	Start   string // "dd.mm.yyhh.mm.ss"
	Signals []Signal
	// Onsets has each record's start in seconds; see Seconds. A file with gaps is EDF+D.
	Onsets []float64
	// Notes are the annotations of the first record; see Note.
	Notes []string
}

// Seconds returns the onsets of the records in [from, to).
func Seconds(from, to float64) (onsets []float64) {
	for ; from < to; from++ {
		onsets = append(onsets, from)
	}
	return onsets
}

// Note spells an annotation. A zero duration is left out.
func Note(onset, duration float64, text string) string {
	return strings.Replace(fmt.Sprintf("%+f\x15%f\x14%s\x14\x00", onset, duration, text), "\x150.000000", "", 1)
}

// Sine returns a wave of some frequency and amplitude.
func Sine(hertz, amplitude float64) func(float64) float64 {
	return func(seconds float64) float64 { return amplitude * math.Sin(2*math.Pi*hertz*seconds) }
}

// Bytes returns the file.
func (r Recording) Bytes() []byte {
	version, kind, width, continuity := "0", "EDF", 2, "C"
	if r.BDF {
		version, kind, width = "\xffBIOSEMI", "BDF", 3
	}
	if math.Abs(r.Onsets[len(r.Onsets)-1]-r.Onsets[0]-float64(len(r.Onsets)-1)) > 1e-9 {
		continuity = "D"
	}
	notes := strings.Join(r.Notes, "")
	noteSamples := 12 + len(notes)/width
	all := append(r.Signals[:len(r.Signals):len(r.Signals)], Signal{Label: kind + " Annotations", Rate: noteSamples})
	var out []byte
	put := func(size int, value any) {
		out = append(out, (fmt.Sprint(value) + strings.Repeat(" ", size))[:size]...)
	}
	put(8, version)
	put(80, Patient)
	put(80, "Startdate X X X X")
	put(16, cmp.Or(r.Start, "01.02.0323.00.00"))
	put(8, 256*(len(all)+1))
	put(44, kind+"+"+continuity)
	put(8, len(r.Onsets))
	put(8, 1)
	put(4, len(all))
	for field, size := range []int{16, 80, 8, 8, 8, 8, 8, 80, 8, 32} {
		for _, s := range all {
			low, high := -30000, 30000
			if s.At == nil { // The format prescribes the whole range for annotations.
				low, high = -1<<(8*width-1), 1<<(8*width-1)-1
			}
			put(size, []any{s.Label, "", s.Unit, -300, 300, low, high, "", s.Rate, ""}[field])
		}
	}
	for _, onset := range r.Onsets {
		for _, s := range r.Signals {
			for i := range s.Rate {
				x := int32(math.Round(100 * s.At(onset+float64(i)/float64(s.Rate))))
				out = append(out, []byte{byte(x), byte(x >> 8), byte(x >> 16)}[:width]...)
			}
		}
		list := make([]byte, noteSamples*width)
		copy(list, fmt.Sprintf("%+f\x14\x14\x00%s", onset, notes))
		out, notes = append(out, list...), ""
	}
	return out
}
