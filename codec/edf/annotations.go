package edf

import (
	"bytes"
	"fmt"
	"math"
)

// maxOnset bounds the seconds in an annotation, at about three years.
const maxOnset = 1e8

// An Annotation is an event of an EDF+ file.
type Annotation struct {
	// Onset is in seconds from [File.Start]. Duration is zero when the file gives none.
	Onset, Duration float64
	// Text is free text, which may name the patient.
	Text string
}

// Annotations calls visit for each annotation, in the file's order.
func (f *File) Annotations(visit func(Annotation)) error {
	if len(f.notes) == 0 {
		return nil
	}
	first, err := f.firstOnset()
	if err != nil {
		return err
	}
	for i := range f.records {
		record, err := f.record(i)
		if err != nil {
			return err
		}
		for _, s := range f.notes {
			for list := range bytes.FieldsFuncSeq(f.bytesOf(s, record), func(r rune) bool { return r == 0 }) {
				onset, duration, texts, ok := parseList(list)
				if !ok {
					return fmt.Errorf("data record %d holds a damaged annotation", i+1)
				}
				for text := range bytes.SplitSeq(texts, []byte{20}) {
					if len(text) > 0 {
						visit(Annotation{onset - first, duration, string(text)})
					}
				}
			}
		}
	}
	return nil
}

// firstOnset returns how long after the header's start time the first record begins.
func (f *File) firstOnset() (float64, error) {
	if len(f.notes) == 0 {
		return 0, nil
	}
	return f.onset(0)
}

// onset reads the time stamp that opens the first annotation signal of record i.
func (f *File) onset(i int) (float64, error) {
	record, err := f.record(i)
	if err != nil {
		return 0, err
	}
	if len(f.notes) > 0 {
		list, _, _ := bytes.Cut(f.bytesOf(f.notes[0], record), []byte{0})
		if onset, _, _, ok := parseList(list); ok {
			return onset, nil
		}
	}
	return 0, fmt.Errorf("data record %d lacks the time stamp that EDF+ requires", i+1)
}

// parseList splits a time-stamped annotation list: onset, optionally byte 21 and a duration, then texts
// that are each preceded and followed by byte 20.
func parseList(list []byte) (onset, duration float64, texts []byte, ok bool) {
	stamp, texts, ok := bytes.Cut(list, []byte{20})
	stamp, length, _ := bytes.Cut(stamp, []byte{21})
	if onset = number(stamp); len(length) > 0 {
		duration = number(length)
	}
	return onset, duration, texts, ok && math.Abs(onset) <= maxOnset && duration >= 0 && duration <= maxOnset
}
