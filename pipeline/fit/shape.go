package fit

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/format"
	"github.com/mixseg/mixseg/pipeline/discover"
	"github.com/mixseg/mixseg/pipeline/plan"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

// shape is what the options and the first usable input say of the model.
type shape struct {
	specs []emission.Spec
	// standIns have those shapes, but for the symbols still to be found.
	standIns []emission.Block
	inputs   []emission.Input
	texts    []textColumn // the columns to survey
	recipe   *schemas.Recipe
	passed   []string // float columns left out for their names
}

// findShape looks at inputs until one suits the options. Those before it will fail in planning.
func (r *Request) findShape(ctx context.Context, st *store.Store, set *discover.Set) (s *shape, err error) {
	var refusal, damage error
	for _, file := range set.Files {
		unit := schemas.Unit{Files: []schemas.UnitFile{{InputFile: file}}}
		err := plan.Read(ctx, st, set.Parent, unit, r.firstOpen(), func(sources []codec.Source) (err error) {
			s, err = r.shapeOf(sources[0])
			return usage.Wrap(err)
		})
		if err == nil || store.IsPassing(err) || ctx.Err() != nil {
			return s, err
		}
		if err = fmt.Errorf("%s: %w", file.Path, err); usage.Is(err) {
			refusal = cmp.Or(refusal, err)
		}
		damage = cmp.Or(damage, err)
	}
	return nil, cmp.Or(refusal, damage)
}

// givenRecipe returns that of --recipe or --from, if any.
func (o *Options) givenRecipe() *schemas.Recipe {
	if o.Recipe == nil && o.From != nil {
		return o.From.Recipe
	}
	return o.Recipe
}

// firstOpen says how to open an input before its columns are known.
func (o *Options) firstOpen() codec.OpenOptions {
	if o.From != nil {
		return o.open(o.From.Mixture.Inputs(), o.givenRecipe())
	}
	options := o.open(nil, o.Recipe)
	if len(o.Columns) == 1 {
		options.SymbolColumn = o.Columns[0]
	}
	return options
}

func (o *Options) open(inputs []emission.Input, recipe *schemas.Recipe) codec.OpenOptions {
	return codec.OptionsFor(inputs, o.ID, o.Order, recipe)
}

func (o *Options) shapeOf(source codec.Source) (s *shape, err error) {
	s = new(shape)
	if o.From != nil {
		s.standIns = emission.Select(o.From.Model.Components[0].Emissions, []int{0})
	} else if err := s.infer(o, source.Table); err != nil {
		return nil, err
	}
	s.inputs = emission.Inputs(s.standIns)
	if s.recipe, err = recipeOf(source, o.givenRecipe()); err != nil {
		return nil, err
	}
	for _, input := range s.inputs {
		if o.Recipe != nil && !slices.ContainsFunc(s.recipe.Columns(), func(name string) bool { return codec.SameName(name, input.Column) }) {
			return nil, fmt.Errorf("--recipe does not compute the column %q, but %s; choose among those with --columns", input.Column, listed(s.recipe.Columns()))
		}
	}
	return s, s.check(o, source)
}

// infer chooses the columns and their families.
func (s *shape) infer(o *Options, table codec.Table) (err error) {
	if s.specs, s.passed, err = o.choose(table.Columns()); err != nil {
		return err
	}
	ordered := slices.ContainsFunc(table.Columns(), func(c codec.Column) bool { return o.role(c.Name) == "--order" })
	for i, spec := range s.specs {
		if spec.Symbols = o.Symbols; spec.Family == categorical && o.Symbols == nil {
			column := textColumn{Name: spec.Columns[0], Limit: emission.MaxSymbols}
			at := slices.IndexFunc(table.Columns(), func(c codec.Column) bool { return c.Name == column.Name })
			if c := table.Columns()[at]; c.Type == codec.Text && !c.List && !ordered {
				if column.Spelled, err = isSpelled(table, c.Name); err != nil {
					return err
				}
			}
			s.texts, spec.Symbols = append(s.texts, column), []string{"x"}
		} else {
			s.specs[i] = spec
		}
		block, err := spec.Block()
		if err != nil {
			return err
		}
		s.standIns = append(s.standIns, block)
	}
	if o.Labels != "" {
		s.texts = append(s.texts, textColumn{Name: o.Labels, Limit: segment.MaxStates})
	}
	return nil
}

// check requires that an input has the shape's columns.
func (s *shape) check(o *Options, source codec.Source) error {
	if _, err := codec.Find(source.Keyed().Columns(), o.Labels); o.Labels != "" && err != nil {
		return fmt.Errorf("--labels: %w", err)
	}
	_, err := codec.Request{ID: o.ID, Order: o.Order, Inputs: s.inputs, Labels: o.Labels}.Check(source)
	return err
}

// recipeOf returns the recipe that made a table, or else the given one. They must agree.
func recipeOf(source codec.Source, given *schemas.Recipe) (*schemas.Recipe, error) {
	text, ok := source.Table.Metadata()[schemas.RecipeKey]
	if !ok {
		return given, nil
	}
	own, err := schemas.ParseRecipe([]byte(text))
	// A recording was opened with the given recipe, and only fills in what that left open.
	if err == nil && given != nil && format.Of(source.Name) != format.EDF && !reflect.DeepEqual(*own, given.WithDefaults()) {
		return nil, usage.Errorf("it was converted with another recipe than the other inputs, --recipe or --from have; convert them all alike")
	}
	return own, err
}

// blocks completes the specs with the symbols that were found.
func (s *shape) blocks(texts map[string]map[string]int64) (blocks []emission.Block, err error) {
	for _, spec := range s.specs {
		if spec.Family == categorical && spec.Symbols == nil {
			if spec.Symbols, spec.Missing = inferSymbols(texts[spec.Columns[0]]); len(spec.Symbols) == 0 {
				return nil, fmt.Errorf("column %q is empty", spec.Columns[0])
			}
		}
		block, err := spec.Block()
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", spec.Columns[0], err)
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

// reader returns a model of one state, which serves to read and check the columns of some blocks.
func reader(blocks []emission.Block) *segment.Model {
	return &segment.Model{States: []string{"any"}, Components: []segment.Component{
		{Weight: 1, Initial: []float64{1}, Transition: [][]float64{{1}}, Emissions: blocks}}}
}

// rowBytes is the memory that one observation takes, with its label.
func (s *shape) rowBytes() int64 { return codec.ObservationBytes(s.inputs) + 2 }
