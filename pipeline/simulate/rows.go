package simulate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/modelfile"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

// rows is a batch in the making: id and position, the model's columns, then the
// true state and component.
type rows struct {
	columns []codec.Column
	batch   codec.Batch
	names   []uint8 // by hidden state, its name's code
	states  []uint8
	series  []emission.Series
}

func newRows(model *modelfile.File) (*rows, error) {
	r := &rows{states: make([]uint8, codec.BatchRows)}
	r.addColumn(schemas.IDColumn, codec.Int64, nil)
	r.addColumn(schemas.OrderColumn, codec.Int64, nil)
	own := []string{schemas.IDColumn, schemas.OrderColumn, schemas.TrueStateColumn, schemas.TrueComponentColumn}
	for _, in := range model.Mixture.Inputs() {
		switch {
		case slices.Contains(own, strings.ToLower(in.Column)):
			return nil, fmt.Errorf("the model has a column named %q, which a simulated table needs for itself; rename it in the model", in.Column)
		case in.Alphabet != nil:
			r.addColumn(in.Column, codec.Text, in.Alphabet.Symbols())
		case in.Whole:
			r.addColumn(in.Column, codec.Int64, nil)
		default:
			r.addColumn(in.Column, codec.Float64, nil)
		}
		r.series = append(r.series, emission.Series{})
	}
	r.addColumn(schemas.TrueStateColumn, codec.Text, model.Mixture.Names())
	r.addColumn(schemas.TrueComponentColumn, codec.Text, model.Mixture.Components())
	for _, name := range model.Model.States {
		r.names = append(r.names, uint8(slices.Index(model.Mixture.Names(), name)))
	}
	return r, nil
}

func (r *rows) addColumn(name string, t codec.Type, texts []string) {
	var v codec.Vector
	if t == codec.Text {
		v.Dictionary = &codec.Dictionary{Values: texts}
	}
	r.columns, r.batch.Vectors = append(r.columns, codec.Column{Name: name, Type: t}), append(r.batch.Vectors, v)
}

func (r *rows) reset() {
	r.batch.Rows = 0
	for i := range r.batch.Vectors {
		r.batch.Vectors[i].Reset()
	}
}

// add draws the n rows of a sequence that start at position from.
func (r *rows) add(s *segment.Simulation, id, from, n int) error {
	const first = 2 // the model's first column
	for j := range r.series {
		if series := &r.series[j]; r.columns[first+j].Type == codec.Text {
			series.Symbols, _ = codec.Extend(series.Symbols[:0], n)
		} else {
			series.Numbers, _ = codec.Extend(series.Numbers[:0], n)
		}
	}
	if err := s.Next(r.states[:n], r.series); err != nil {
		return err
	}
	vectors := r.batch.Vectors
	for j, series := range r.series {
		switch v := &vectors[first+j]; r.columns[first+j].Type {
		case codec.Text:
			v.Codes = codec.Convert(v.Codes, series.Symbols)
		case codec.Int64:
			v.Ints = codec.Convert(v.Ints, series.Numbers)
		default:
			v.Floats = append(v.Floats, series.Numbers...)
		}
	}
	ids, positions, states, components := &vectors[0], &vectors[1], &vectors[len(vectors)-2], &vectors[len(vectors)-1]
	ids.Ints = codec.Repeat(ids.Ints, int64(id), n)
	components.SmallCodes = codec.Repeat(components.SmallCodes, uint8(s.Component), n)
	for t, k := range r.states[:n] {
		positions.Ints, states.SmallCodes = append(positions.Ints, int64(from+t)), append(states.SmallCodes, r.names[k])
	}
	r.batch.Rows += n
	return nil
}
