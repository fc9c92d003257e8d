package fit

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment/emission"
)

// The families that are chosen without being asked for.
var (
	gaussian       = new(emission.Gaussian).Family()
	categorical    = new(emission.Categorical).Family()
	bernoulli      = new(emission.Bernoulli).Family()
	autoregressive = new(emission.Autoregressive).Family()
)

// listed joins names for a message that asks the user to choose among them.
func listed(names []string) string {
	const most = 30
	if len(names) > most {
		names = append(names[:most:most], "...")
	}
	return strings.Join(names, ", ")
}

// bookkeeping matches the names that times, row numbers, labels and this program's own results usually have.
const bookkeeping = `(?i)^\s*(time|timestamp|onset|seconds|__index_level_\d+__|unnamed: 0|labels?|stage|region|class|truth|` +
	`true_state|true_component|state|state_a[\dp]+|confidence|posterior_.*)\s*$`

// choose returns the shapes of the blocks for a table, and the float columns that it passed over for their names.
func (o *Options) choose(columns []codec.Column) (specs []emission.Spec, passed []string, err error) {
	chosen, err := o.named(columns)
	if o.Columns == nil {
		chosen, passed, err = o.guessed(columns)
	}
	if err == nil {
		specs, err = o.specs(chosen)
	}
	return specs, passed, err
}

// role returns the flag by which a column is already in use, if any.
func (o *Options) role(column string) string {
	same := func(name string) bool { return name != "" && codec.SameName(name, column) }
	switch {
	case slices.ContainsFunc(o.ID, same) || o.ID == nil && same(schemas.IDColumn):
		return "--id"
	case same(cmp.Or(o.Order, schemas.OrderColumn)):
		return "--order"
	case same(o.Labels):
		return "--labels"
	}
	return ""
}

// named finds the columns of --columns.
func (o *Options) named(columns []codec.Column) (chosen []codec.Column, err error) {
	for _, name := range o.Columns {
		i, err := codec.Find(columns, name)
		switch {
		case err != nil:
			return nil, fmt.Errorf("--columns: %w", err)
		case o.role(name) != "":
			return nil, fmt.Errorf("--columns: %q is the column of %s, so it cannot be an observation too", name, o.role(name))
		case slices.Contains(chosen, columns[i]):
			return nil, fmt.Errorf("--columns names %q twice", name)
		}
		chosen = append(chosen, columns[i])
	}
	return chosen, nil
}

// guessed picks the float columns or the one column of symbols; or, if --family asks, those that suit it.
func (o *Options) guessed(columns []codec.Column) (chosen []codec.Column, passed []string, err error) {
	var floats, wholes, texts []codec.Column
	var names []string
	usual := regexp.MustCompile(bookkeeping)
	for _, c := range columns {
		switch names = append(names, c.Name); {
		case o.role(c.Name) != "" || codec.SameName(c.Name, schemas.IDColumn) || codec.SameName(c.Name, schemas.OrderColumn):
		case usual.MatchString(c.Name) || strings.TrimSpace(c.Name) == "":
			if c.Type.IsFloat() {
				passed = append(passed, c.Name)
			}
		case c.Type.IsFloat():
			floats = append(floats, c)
		case c.Type == codec.Text:
			texts = append(texts, c)
		case c.Type.IsInt() && c.Type != codec.Date && c.Type != codec.Timestamp:
			wholes = append(wholes, c)
		}
	}
	// only is for kinds of column of which a second is as likely to be a subject's number or group.
	only := func(columns []codec.Column) []codec.Column {
		if len(columns) > 1 {
			return nil
		}
		return columns
	}
	choices := [][]codec.Column{floats, only(texts)}
	switch {
	case slices.Contains(o.Families, categorical) || o.Symbols != nil:
		if choices = [][]codec.Column{only(texts)}; len(texts) == 0 {
			choices[0] = only(wholes)
		}
	case len(o.Families) > 0 && wantsWhole(o.Families[0]):
		choices = [][]codec.Column{wholes, floats}
	case len(o.Families) > 0:
		choices = [][]codec.Column{floats, wholes}
	}
	if i := slices.IndexFunc(choices, func(choice []codec.Column) bool { return len(choice) > 0 }); i >= 0 {
		return choices[i], passed, nil
	}
	return nil, nil, fmt.Errorf("cannot tell which columns hold the observations; name them with --columns. The columns are %s", listed(names))
}

// wantsWhole reports whether a family is one of counts or marks.
func wantsWhole(family string) bool {
	block, err := emission.Spec{Family: family, Columns: []string{"x"}}.Block()
	return err == nil && block.Inputs()[0].Whole
}

// family returns the family of the ith of the chosen columns.
func (o *Options) family(chosen []codec.Column, i int) string {
	hasText := slices.ContainsFunc(chosen, func(c codec.Column) bool { return c.Type == codec.Text })
	switch c := chosen[i]; {
	case len(o.Families) > 1:
		return o.Families[i]
	case c.Type == codec.Text && slices.ContainsFunc(chosen, func(c codec.Column) bool { return c.Type != codec.Text }):
		return categorical
	case len(o.Families) == 1:
		return o.Families[0]
	case c.Type == codec.Text || o.Symbols != nil && !hasText:
		return categorical
	case c.Type == codec.Bool:
		return bernoulli
	case o.Context > 0 && !hasText && c.Type.IsFloat():
		return autoregressive
	}
	return gaussian
}

// specs returns a block for each column of symbols, and one for each family of numbers.
// The symbols are left to be found, unless --symbols gives them.
func (o *Options) specs(chosen []codec.Column) (specs []emission.Spec, err error) {
	if len(o.Families) > 1 && len(o.Families) != len(o.Columns) {
		return nil, errors.New("--family takes one family, or one for each of --columns")
	}
	for i, c := range chosen {
		family := o.family(chosen, i)
		if c.Type == codec.Text && family != categorical {
			return nil, fmt.Errorf("column %q holds text, but the %s family needs numbers", c.Name, family)
		}
		at := slices.IndexFunc(specs, func(s emission.Spec) bool { return s.Family == family && family != categorical })
		if at < 0 {
			at, specs = len(specs), append(specs, emission.Spec{Family: family, Diagonal: o.Diagonal})
		}
		specs[at].Columns = append(specs[at].Columns, c.Name)
	}
	if err := offer(specs, o.Adapt, func(s *emission.Spec) { s.Offsets = true }); err != nil {
		return nil, fmt.Errorf("--adapt: %w", err)
	}
	if err := offer(specs, o.Context != 0, func(s *emission.Spec) { s.Context = o.Context }); err != nil {
		return nil, fmt.Errorf("--context: %w", err)
	}
	if o.Symbols != nil && !slices.ContainsFunc(specs, func(s emission.Spec) bool { return s.Family == categorical }) {
		return nil, errors.New("--symbols is for the categorical family, which no column has")
	}
	return specs, nil
}

// offer, if wanted, makes a change to each block whose family allows it. It fails if none does.
func offer(specs []emission.Spec, wanted bool, change func(*emission.Spec)) (refusal error) {
	taken := !wanted
	for i := 0; wanted && i < len(specs); i++ {
		trial := specs[i]
		change(&trial)
		trial.Symbols = []string{"x"}
		if _, refusal = trial.Block(); refusal == nil {
			change(&specs[i])
			taken = true
		}
	}
	if taken {
		return nil
	}
	return refusal
}
