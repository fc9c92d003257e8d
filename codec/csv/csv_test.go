package csv

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/codec/codectest"
)

// forModel is what a run asks for; a conversion asks for nothing.
var forModel = codec.OpenOptions{Numbers: []string{"value"}}

func open(text string, options codec.OpenOptions) (codec.Table, error) {
	return Open(strings.NewReader(text), int64(len(text)), options)
}

var typeNames = map[codec.Type]string{
	codec.Float64: "float", codec.Int64: "int", codec.Text: "text", codec.Bool: "bool", codec.Date: "date", codec.Timestamp: "time",
}

// describe returns a line "name type: values" for each named column.
func describe(text string, options codec.OpenOptions) string {
	table, err := open(text, options)
	if err != nil {
		return err.Error()
	}
	rows, err := codectest.Rows(table)
	if err != nil || int64(len(rows)) != table.Rows() {
		return fmt.Sprint(len(rows), " rows: ", err)
	}
	var lines []string
	for i, column := range table.Columns() {
		line := strings.ToLower(column.Name) + " " + typeNames[column.Type] + ":"
		for _, row := range rows {
			line += " " + row[i]
		}
		if column.Name != "column_1" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func TestAsPeopleSaveIt(t *testing.T) {
	const clean = "sequence_id,position,value\n007,0,1.250\n007,1,\n7,1000,-1234.5\n"
	const want = "sequence_id text: 007 007 7\nposition int: 0 1 1000\nvalue float: 1.25 ∅ -1234.5"
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"clean":                   clean,
		"decimal commas":          with(",", ";", ".", ","),
		"semicolons":              with(",", ";"),
		"tabs":                    with(",", "\t"),
		"tabs, decimal commas":    with(",", "\t", ".", ","),
		"bars":                    with(",", "|"),
		"quoted decimal commas":   with("1.250", `"1,250"`, "-1234.5", `"-1234,5"`),
		"thousands":               with("1000", `"1,000"`, "-1234.5", `"-1,234.5"`),
		"German thousands":        with(",", ";", "1.250", "1,250", "1000", "1.000", "-1234.5", "-1.234,5"),
		"French thousands":        with(",", ";", "1.250", "1,250", "1000", "1\u00a0000", "-1234.5", "−1\u202f234,5"),
		"exponents":               with("1.250", "+125E-02", "-1234.5", "-1.2345e+3"),
		"byte-order mark":         "\ufeff" + clean,
		"UTF-16":                  "\xff\xfe" + strings.Join(strings.Split(with(",", "\t"), ""), "\x00") + "\x00",
		"CRLF":                    with("\n", "\r\n"),
		"CR":                      with("\n", "\r"),
		"gzip":                    codectest.Gzip(clean),
		"no final newline":        strings.TrimSpace(clean),
		"title":                   "Night \"one\", ward 3\n\n" + clean,
		"padded title":            "Export,,\nSubject,12,\n,,\n" + clean,
		"comments":                "# rate: 100\n# " + clean,
		"separator line":          "sep=;\n" + with(",", ";"),
		"blank rows":              with("\n", "\n\n,,\n  \n"),
		"spaces":                  with(",", " , "),
		"closing separators":      with("\n", ",,\n"),
		"closing ones below":      with("1.250", "1.250,", ",\n", ",,\n", "34.5", "34.5,"),
		"header again":            with("\n7", "\nsequence_id,position,value\n7"),
		"NA":                      with(",\n", ",NA\n"),
		"NaN":                     with(",\n", ",NaN\n"),
		"n/a":                     with(",\n", ",n/a\n"),
		"a dash":                  with(",\n", ",-\n"),
		"units":                   with("value\n", "value\n,(s),uV\n"),
		"dashes for units":        with("value\n", "value\n,-,-\n"),
		"words in the header":     with("sequence_id", "Sequence Id"),
		"upper case":              strings.ToUpper(clean),
		"pandas' index":           "," + with("\n007,0", "\n0,007,0", "\n007,1", "\n1,007,1", "\n7", "\n2,7"),
		"R's write.csv2":          `"";"sequence_id";"position";"value"` + "\n\"1\";\"007\";0;1,25\n\"2\";\"007\";1;NA\n\"3\";\"7\";1000;-1234,5\n",
		"R's write.table":         `"sequence_id" "position" "value"` + "\n\"1\" \"007\" 0 1.25\n\"2\" \"007\" 1 NA\n\"3\" \"7\" 1000 -1234.5\n",
		"R's write.table in tabs": with(",", "\t", "\n007,0", "\n1\t007\t0", "\n007,1", "\n2\t007\t1", "\n7", "\n3\t7"),
	} {
		for _, options := range []codec.OpenOptions{forModel, {}} {
			if got := describe(text, options); got != want {
				t.Errorf("%s, %v:\n%s", name, options.Numbers, got)
			}
		}
	}
}

func TestHeaderWithoutKnownNames(t *testing.T) {
	for text, want := range map[string]string{
		"Export of night 1\n\nx,y\n1.5,2\n":       "x float: 1.5\ny int: 2",
		"Export,,\nSubject,12,\nx,y,z\n1.5,2,a\n": "x float: 1.5\ny int: 2\nz text: a",
		"x;y\n1,5;2,5\n3,5;4,5\n":                 "x float: 1.5 3.5\ny float: 2.5 4.5",
		"My data export\ntremor\n1.5\n\"\"\n2\n":  "tremor float: 1.5 ∅ 2",
		"tremor\n1,5\n2,25\n-1\n":                 "tremor float: 1.5 2.25 -1",
		"tremor\n1,5\n2,25\n":                     "tremor float: 1.5 2.25",
		"\"tremor\"\n\"1\",0.5\n\"2\",0.75\n":     "tremor float: 0.5 0.75",
		",tremor\n0,0.5\n1,0.75\n":                "tremor float: 0.5 0.75",
		"left hand,right hand\n1,2\n":             "left hand int: 1\nright hand int: 2",
		"acid,x\nV,\nA,1.5\n":                     "acid text: V A\nx float: ∅ 1.5",
		"base\nA\nC\n":                            "base text: A C",
		"name,bases\nfirst gene,ACGT\nsecond,TT":  "name text: first gene second\nbases text: ACGT TT",
		"x,10,20\n1.5,2,3\n":                      "x float: 1.5\n10 int: 2\n20 int: 3",
	} {
		if got := describe(text, codec.OpenOptions{}); got != want {
			t.Errorf("%q:\n%s", text, got)
		}
	}
}

func TestOtherColumnsKeepTheirMeaning(t *testing.T) {
	for cells, want := range map[string]string{
		"1|NA|-3":                       "int: 1 ∅ -3",
		"1|2.5|inf":                     "float: 1 2.5 +Inf",
		"||":                            "float: ∅ ∅ ∅",
		"007|12|":                       "text: 007 12 ∅",
		"12345678901234567890123|1|2":   "text: 12345678901234567890123 1 2",
		"9007199254740993|1|2":          "int: 9007199254740993 1 2",
		"TRUE|false|NA":                 "bool: true false ∅",
		"a b|a\u00a0b|":                 "text: a b a b ∅",
		"-|-|.":                         "text: - - .",
		"NA|None|=1+1":                  "text: ∅ None =1+1",
		"0x10|1_000|1e":                 "text: 0x10 1_000 1e",
		"0.5|<0.01|0.25":                "text: 0.5 <0.01 0.25",
		"01/02/2024|02/02/2024|":        "text: 01/02/2024 02/02/2024 ∅",
		"1969-12-31|2024-02-29|":        "date: 1969-12-31 2024-02-29 ∅",
		"2024-01-31 23:59:30.5|NaT|":    "time: 2024-01-31T23:59:30.5 ∅ ∅",
		"2024-01-31T23:00:00+01:00||":   "time: 2024-01-31T22:00:00Z ∅ ∅",
		"2024-01-31 00:00:00.0039062||": "time: 2024-01-31T00:00:00.0039062 ∅ ∅",
	} {
		text := "value,x\n1," + strings.ReplaceAll(cells, "|", "\n1,") + "\n"
		if got := describe(text, forModel); got != "value float: 1 1 1\nx "+want {
			t.Errorf("%s:\n%s", cells, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "no header",
		"1.5,2\n2.5,3\n":                  "no header",
		"PK\x03\x04\x00":                  "not CSV text",
		"id;value\na;1.234\n":             `line 2: "1.234" in column "value" may have a decimal mark or a thousands separator`,
		"id\tvalue\na\t7\nb\t1,234\n":     `line 3: "1,234" in column "value" may have`,
		"id;value\na;1.5\nb;1,5\nc;2.5\n": `line 3: "1,5" in column "value" is not a number like the others; use one decimal mark`,
		"Title\n\nid,value\na,1.5\nb,#DIV/0!\nc,2.5":        `line 5: "#DIV/0!" in column "value" is not a number`,
		"id,value\na,1.5\nb,2.5\nTotal,4\n":                 `line 4 starts with "Total"`,
		"position,value\n01/02/2024,1\n":                    "write numbers, or times as 2024-01-31",
		"id,value\na,1.5\nb\n":                              "line 3 has 1 cells and the header has 2",
		"id,value\na,1,5\nb,2,5\nb,3,5\n":                   "line 2 has 3 cells and the header has 2",
		"id,value\n\"a,1\nb,2\n":                            "line 2: a quote is out of place",
		"value,value\n1,2\n":                                `two columns are named "value"`,
		"id,value\nM\xfcller,1\n":                           `line 2: "M\xfcller" is not UTF-8`,
		"value,y\n1.5,2.5\n,\n2.5,3.5\n":                    "line 3 has no value",
		"value" + strings.Repeat(",", 20000):                "the limit is 16384",
		"value\n\"" + strings.Repeat("1", MaxRowBytes+8192): "limit of 64 MiB",
	} {
		for _, options := range []codec.OpenOptions{forModel, {}} {
			if got := describe(text, options); !strings.Contains(got, want) {
				t.Errorf("%.40q, %v: got %.200q, want %q", text, options.Numbers, got, want)
			}
		}
	}
}

func TestFilesAgreeOnTypes(t *testing.T) {
	files := []string{"a,b,c,d\n1,,2,x\n", "a,b,c,d\n1.5,late,3,y\n"}
	var columns [][]codec.Column
	for _, text := range files {
		table, _ := open(text, codec.OpenOptions{})
		columns = append(columns, table.Columns())
	}
	var options codec.OpenOptions
	options.Numbers, options.Texts = Reconcile(columns, options)
	if got := describe(files[0], options); got != "a float: 1\nb text: ∅\nc int: 2\nd text: x" {
		t.Error(got)
	}
}

// randomTable returns a table of ids, positions and width values, with the values as they were.
func randomTable(rows, width int) (string, []float64) {
	random := rand.New(rand.NewPCG(7, 8))
	text, values := []byte("sequence_id,position"), []float64(nil)
	for i := range width {
		text = fmt.Append(text, ",x", i)
	}
	for row := range rows {
		text = fmt.Appendf(text, "\nnight%d,%d", row/1000, row%1000)
		for range width {
			values = append(values, random.NormFloat64())
			text = strconv.AppendFloat(append(text, ','), values[len(values)-1], 'g', -1, 64)
		}
	}
	return string(text), values
}

func TestEveryDigitSurvives(t *testing.T) {
	text, want := randomTable(4*codec.BatchRows+1, 1)
	for _, text := range []string{text, strings.NewReplacer(",", ";", ".", ",").Replace(text)} {
		table, err := open(text, codec.OpenOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := codectest.Numbers(table, "x0"); err != nil || !slices.Equal(got, want) {
			t.Errorf("%d values, %v", len(got), err)
		}
	}
}

// FuzzTable checks that a file that opens can be scanned, which holds only if the survey and the scan agree.
func FuzzTable(f *testing.F) {
	f.Add("Title\nsequence_id;value;when;ok\n007;1.234,5;2024-01-01 10:00;TRUE\n\"a\";NA;;-\n", true)
	f.Add("x,y\r1,000e3,\"1,000\"\r-inf,−1\r", false)
	f.Fuzz(func(t *testing.T, text string, model bool) {
		options := codec.OpenOptions{}
		if model {
			options = forModel
		}
		if table, err := open(text, options); err == nil {
			if rows, err := codectest.Rows(table); err != nil || int64(len(rows)) != table.Rows() {
				t.Errorf("scanned %d of %d rows: %v", len(rows), table.Rows(), err)
			}
		}
	})
}

// BenchmarkTable opens and scans 100 MB of six numbers to a row.
func BenchmarkTable(b *testing.B) {
	text, _ := randomTable(770_000, 6)
	table, err := open(text, codec.OpenOptions{})
	b.Run("open", func(b *testing.B) {
		for b.SetBytes(int64(len(text))); b.Loop() && err == nil; {
			_, err = open(text, codec.OpenOptions{})
		}
	})
	b.Run("scan", func(b *testing.B) {
		for b.SetBytes(int64(len(text))); b.Loop() && err == nil; {
			_, err = codectest.Drain(table)
		}
	})
	if err != nil {
		b.Fatal(err)
	}
}
