package codec

import (
	"fmt"
	"strconv"
	"strings"
)

// A MissingColumnError says that a table has no column of some name.
type MissingColumnError struct {
	Name    string
	Columns []Column
}

func (e *MissingColumnError) Error() string {
	const most = 30
	var names []string
	for _, c := range e.Columns[:min(most, len(e.Columns))] {
		names = append(names, strconv.Quote(c.Name))
	}
	if len(e.Columns) > most {
		names = append(names, fmt.Sprintf("and %d more", len(e.Columns)-most))
	}
	return fmt.Sprintf("no column %q; the columns are %s", e.Name, strings.Join(names, ", "))
}

// SameName reports whether two column names are equal, ignoring case and outer spaces.
func SameName(a, b string) bool {
	return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b))
}

// Find returns the index of the column with this name: the exact match, or else the one that
// differs only in case and outer spaces. If there is none, the error is a [*MissingColumnError].
func Find(columns []Column, name string) (int, error) {
	matches := make([]int, 0, 2)
	for _, loose := range []bool{false, true} {
		for i := range columns {
			if columns[i].Name == name || loose && SameName(columns[i].Name, name) {
				matches = append(matches, i)
			}
		}
		if len(matches) > 0 {
			break
		}
	}
	switch {
	case len(matches) == 0:
		return -1, &MissingColumnError{name, columns}
	case len(matches) > 1:
		return -1, fmt.Errorf("column %q could be %q or %q; rename one of them",
			name, columns[matches[0]].Name, columns[matches[1]].Name)
	case columns[matches[0]].Type == Other:
		return -1, fmt.Errorf("column %q is not of numbers, text, times or flat lists of them", name)
	}
	return matches[0], nil
}
