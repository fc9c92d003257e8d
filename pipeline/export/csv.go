package export

import (
	"bufio"
	"context"
	"fmt"
	"slices"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/batch"
	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

// checkTable settles which table to write: by default the segments, or else the first that there is.
func (e *exporter) checkTable() error {
	switch {
	case e.Table == "" && e.run.Has(schemas.Segments):
		e.Table = schemas.Segments
	case e.Table == "":
		e.Table = e.run.Options.Tables[0]
	case !slices.Contains(schemas.Tables, e.Table):
		return usage.Errorf("--table is alignments, segments or diagnostics; got %q", e.Table)
	}
	return e.run.Need(e.Table)
}

// writeCSV writes a table's files under one header, which has the columns of them all.
func (e *exporter) writeCSV(ctx context.Context, w *bufio.Writer) error {
	files := slices.DeleteFunc(e.run.Batch.Files(e.Table), func(f batch.File) bool { return e.Source != "" && f.Source != e.Source })
	var header, nested []string
	err := e.eachFile(ctx, files, func(_ batch.File, table codec.Table) error {
		var columns []int
		header, columns = place(header, table.Columns())
		for i, c := range table.Columns() {
			if !slices.Contains(columns, i) && !slices.Contains(nested, c.Name) {
				nested = append(nested, c.Name)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if nested != nil {
		e.result.Notes = append(e.result.Notes, "left out the columns that CSV cannot hold: "+discover.Some(nested))
	}

	// The other tables name their sources themselves.
	var line []byte
	sourced := e.Table == schemas.Alignments && len(files) > 1
	if name := "source"; sourced {
		for slices.Contains(header, name) {
			name = "_" + name
		}
		line = append(append(line, name...), ',')
	}
	for _, name := range header {
		line = append(appendText(line, name, ','), ',')
	}
	if len(line) > 0 {
		line[len(line)-1] = '\n'
	}
	if _, err := w.Write(line); err != nil {
		return err
	}
	return e.eachFile(ctx, files, func(file batch.File, table codec.Table) error {
		var lead []byte
		if sourced {
			lead = append(appendText(nil, file.Source, ','), ',')
		}
		return e.writeRows(w, table, header, lead)
	})
}

// eachFile opens the files in turn, with their key=value folders as columns where those are the input's.
func (e *exporter) eachFile(ctx context.Context, files []batch.File, use func(batch.File, codec.Table) error) error {
	for _, file := range files {
		err := e.run.Read(ctx, []batch.File{file}, func(tables []codec.Table) error {
			if err := use(file, codec.Source{Table: tables[0], Keys: discover.Keys(file.Source)}.Keyed()); err != nil {
				return fmt.Errorf("%s: %w", file.Place, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// place adds to a header the readable columns that it lacks. It returns the column under each name, or -1.
func place(header []string, columns []codec.Column) (longer []string, under []int) {
	under = slices.Repeat([]int{-1}, len(header))
	for i, c := range columns {
		if c.Type == codec.Other {
			continue
		}
		at := 0
		for at < len(header) && (header[at] != c.Name || under[at] >= 0) {
			at++
		}
		if at == len(header) {
			header, under = append(header, c.Name), append(under, -1)
		}
		under[at] = i
	}
	return header, under
}

func (e *exporter) writeRows(w *bufio.Writer, table codec.Table, header []string, lead []byte) error {
	_, under := place(header, table.Columns())
	var scanned []int
	var cells []cellWriter
	for _, i := range under {
		if i >= 0 {
			scanned, cells = append(scanned, i), append(cells, cellWriter{Column: table.Columns()[i]})
		}
	}
	var lines []byte
	return codec.Each(table, scanned, func(b *codec.Batch) error {
		lines = lines[:0]
		for row := range b.Rows {
			lines = append(lines, lead...)
			next := 0
			for _, i := range under {
				if i >= 0 {
					lines = cells[next].append(lines, &b.Vectors[next], row)
					next++
				}
				lines = append(lines, ',')
			}
			lines[len(lines)-1] = '\n'
		}
		e.result.Rows += int64(b.Rows)
		_, err := w.Write(lines)
		return err
	})
}
