package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mixseg/mixseg/codec/edf"
	"github.com/mixseg/mixseg/codec/labels"
	"github.com/mixseg/mixseg/pipeline/convert"
	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/pipeline/usage"
	"github.com/mixseg/mixseg/schemas"
)

func convertCommand() *cli.Command {
	const recordings, joining = "EDF and BDF:", "Labels:"
	return &cli.Command{
		Name:      "convert",
		Usage:     "turn EDF, FASTA or CSV into observation Parquet, and join labels",
		UsageText: "submit convert INPUT... --out PLACE [options]",
		Description: "An INPUT is a file, a folder, a glob or an s3:// URL. Each gives PLACE/PATH.parquet.\n" +
			"A recording gives log band powers for each epoch, and its recipe travels with them.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "channels", Category: recordings, DefaultText: "the EEG channels",
				Usage: "`LABELS` of the channels, with commas; NAME=LABEL names a channel's columns"},
			&cli.Float64Flag{Name: "epoch", Category: recordings, DefaultText: "30", Usage: "length of an epoch in `SECONDS`"},
			&cli.StringFlag{Name: "bands", Category: recordings, DefaultText: "delta=0.5-4,theta=4-8,alpha=8-13,beta=13-30,gamma=30-50",
				Usage: "frequency bands in Hz, as `NAME=LOW-HIGH` with commas"},
			&cli.BoolFlag{Name: "raw", Category: recordings, DisableDefaultText: true, Usage: "write the samples in place of band powers"},
			&cli.StringFlag{Name: "recipe", Category: recordings, Usage: "JSON `FILE` of these settings; the flags override it"},
			&cli.StringFlag{Name: "text", Aliases: []string{"id"}, Usage: "CSV `COLUMNS` to keep as text, such as ids"},
			&cli.StringSliceFlag{Name: "labels", Category: joining,
				Usage: "a hypnogram, events.tsv or BED file, or a folder (`PLACE`) of those named after the inputs"},
			&cli.StringFlag{Name: "label-column", Category: joining, Value: "label", Usage: "`NAME` of the column of labels"},
			&cli.StringFlag{Name: "only-labels", Category: joining, Usage: "ignore the intervals whose labels are not among `A,B`"},
			&cli.StringFlag{Name: "label-as", Category: joining, Usage: "give every interval the label `NAME`"},
			&cli.StringFlag{Name: "background", Category: joining, DefaultText: "background for BED, else null",
				Usage: "label (`NAME`) of the rows that no interval covers"},
		}, batchFlags()),
		Action: func(c *cli.Context) error {
			options, err := convertOptions(c)
			if err != nil {
				return err
			}
			request, err := convert.Request(c.Context, store.Unconfined(), options, c.Args().Slice(), c.StringSlice("labels"), newProgress(c).Note)
			if err != nil {
				return err
			}
			return runBatch(c, request)
		},
	}
}

func convertOptions(c *cli.Context) (o convert.Options, err error) {
	o.Text = commaList(c, "text")
	if c.IsSet("labels") {
		o.LabelColumn = cmp.Or(strings.TrimSpace(c.String("label-column")), "label")
		o.Options = labels.Options{Only: commaList(c, "only-labels"), As: c.String("label-as"), Background: c.String("background")}
	} else if slices.ContainsFunc([]string{"label-column", "only-labels", "label-as", "background"}, c.IsSet) {
		return o, usage.Errorf("there are no labels to join; name their file or folder with --labels")
	}
	if c.IsSet("recipe") {
		recipe, err := recipeFromFlag(c)
		if err != nil {
			return o, err
		}
		o.Recipe = *recipe
	}
	if c.Bool("raw") && !o.Recipe.Raw {
		o.Recipe = schemas.Recipe{Raw: true, Channels: o.Recipe.Channels}
	}
	if c.IsSet("epoch") {
		if o.Recipe.EpochSeconds = c.Float64("epoch"); o.Recipe.EpochSeconds == 0 {
			return o, usage.Errorf("--epoch must be above 0; --raw gives a row for each sample")
		}
	}
	if c.IsSet("channels") {
		o.Recipe.Channels = parseChannels(commaList(c, "channels"))
	}
	if c.IsSet("bands") {
		o.Recipe.Bands, err = parseBands(commaList(c, "bands"))
	}
	return o, err
}

// recipeFromFlag reads and checks the file that --recipe names.
func recipeFromFlag(c *cli.Context) (recipe *schemas.Recipe, err error) {
	var text []byte
	place, err := store.Resolve(c.String("recipe"))
	if err == nil {
		text, err = store.Unconfined().ReadFile(c.Context, place)
	}
	if err == nil {
		recipe, err = schemas.ParseRecipe(text)
	}
	if err != nil {
		return nil, usage.Errorf("--recipe %s: %w", c.String("recipe"), err)
	}
	return recipe, nil
}

func parseChannels(items []string) []schemas.Channel {
	channels := edf.Channels(items)
	for i, item := range items {
		if name, label, ok := strings.Cut(item, "="); ok {
			channels[i] = schemas.Channel{Label: strings.TrimSpace(label), Name: strings.TrimSpace(name)}
		}
	}
	return channels
}

func parseBands(items []string) (bands []schemas.Band, err error) {
	for _, item := range items {
		name, span, _ := strings.Cut(item, "=")
		from, to, _ := strings.Cut(span, "-")
		low, errLow := strconv.ParseFloat(strings.TrimSpace(from), 64)
		high, errHigh := strconv.ParseFloat(strings.TrimSpace(to), 64)
		if errLow != nil || errHigh != nil {
			return nil, usage.Errorf("--bands: %q is not NAME=LOW-HIGH, such as delta=0.5-4", item)
		}
		bands = append(bands, schemas.Band{Name: strings.TrimSpace(name), Low: low, High: high})
	}
	return bands, nil
}
