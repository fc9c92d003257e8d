package fasta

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

func open(text string) codec.Table {
	table, _ := Open(strings.NewReader(text), int64(len(text)), codec.OpenOptions{})
	return table
}

// records returns "id:bases" for each record with bases, and then the empty ones' ids.
func records(text string) (all []string, err error) {
	table := open(text)
	rows, err := codectest.Rows(table)
	var bases []byte
	for i, row := range rows {
		if row[1] != strconv.Itoa(len(bases)) {
			return nil, fmt.Errorf("row %d has position %s", i, row[1])
		}
		bases = append(bases, row[2]...)
		if i+1 == len(rows) || rows[i+1][1] == "0" {
			all, bases = append(all, row[0]+":"+string(bases)), nil
		}
	}
	return append(all, table.(codec.Padded).EmptyIDs()...), err
}

func TestAsPeopleSaveIt(t *testing.T) {
	const clean = ">a one\tgene\nACgt\nNR\n>none\n>007\nT-*\n>last\n"
	for name, text := range map[string]string{
		"clean":            clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"byte-order mark":  "\ufeff" + clean,
		"UTF-16":           "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"blank lines":      "\n" + strings.ReplaceAll(clean, "\n", " \n\n"),
		"comments":         "; made today\n" + strings.Replace(clean, "NR", "# note\nNR", 1),
		"no final newline": strings.TrimSpace(clean),
		"joined files":     strings.ReplaceAll(clean, "NR\n>", "NR> "),
		"gzip":             codectest.Gzip(clean),
		"bgzip":            codectest.Gzip(clean[:14]) + codectest.Gzip(clean[14:]) + codectest.Gzip(""),
	} {
		if got, err := records(text); err != nil || !slices.Equal(got, []string{"a:ACgtNR", "007:T-*", "none", "last"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func randomRecord(random *rand.Rand, id string, length, width int) (text, bases string) {
	letters := make([]byte, length)
	for i := range letters {
		letters[i] = "ACGT"[random.IntN(4)]
	}
	out := []byte(">" + id + " description\n")
	for line := range slices.Chunk(letters, width) {
		out = append(append(out, line...), '\n')
	}
	return string(out), string(letters)
}

func TestRecordsAcrossBatches(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var file string
	var want []string
	for i, length := range []int{codec.BatchRows, 1, codec.BatchRows - 1, 3*codec.BatchRows + 5, 70, 70, 2} {
		id := "r" + strconv.Itoa(i/2) // Ids repeat, and their records stay apart.
		text, bases := randomRecord(random, id, length, []int{60, 1 << 30, 1}[i%3])
		file, want = file+text, append(want, id+":"+bases)
	}
	if got, err := records(file); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %d records, %v", len(got), err)
	}
}

func TestRefusals(t *testing.T) {
	zipped := codectest.Gzip(">a\nACGT\n")
	for text, want := range map[string]string{
		"":                                      "no FASTA record",
		"@read\nACGT\n+\nIIII\n":                "line 1: not FASTA",
		">a\nAC\n>\nGT\n":                       "line 3: a record has no name",
		">a\nAC\x00GT\n":                        `line 2: record "a" holds "\x00"`,
		">a\nAC#GT\n":                           `holds "#"`,
		">M\xfcller\nAC\n":                      "not UTF-8",
		">" + strings.Repeat("x", MaxIDBytes+1): "limit of 4096 bytes",
		zipped[:len(zipped)-6]:                  "cut short",
	} {
		if _, err := records(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func TestCorpusGenes(t *testing.T) {
	genes := 0
	err := codec.Each(open(string(codectest.ReadFile(t, codectest.Corpus(t, "dna/rRNA16S.gold.fasta.gz")))), []int{1}, func(b *codec.Batch) error {
		for _, position := range b.Vectors[0].Ints {
			if position == 0 {
				genes++
			}
		}
		return nil
	})
	if err != nil || genes != 5181 {
		t.Errorf("%d genes, %v", genes, err)
	}
}

// FuzzRecords checks that whatever is read reads the same once written out cleanly.
func FuzzRecords(f *testing.F) {
	f.Add(">a b\r\nAC\n;c\n>d\n>e\ngt")
	f.Add(codectest.Gzip(">a\nACGT\n"))
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := codectest.Rows(open(text))
		if err != nil || len(rows) == 0 {
			return
		}
		var clean strings.Builder
		for _, row := range rows {
			if row[1] == "0" {
				clean.WriteString("\n>" + row[0] + "\n")
			}
			clean.WriteString(row[2])
		}
		if again, err := codectest.Rows(open(clean.String())); err != nil || !slices.EqualFunc(rows, again, slices.Equal) {
			t.Errorf("%q became %q, %v", rows, again, err)
		}
	})
}

// BenchmarkChromosome scans one record of 50 million bases.
func BenchmarkChromosome(b *testing.B) {
	const length = 50_000_000
	wrapped, _ := randomRecord(rand.New(rand.NewPCG(5, 6)), "chr", length, 60)
	oneLine, _ := randomRecord(rand.New(rand.NewPCG(5, 6)), "chr", length, length)
	for _, c := range [][2]string{{"wrapped", wrapped}, {"one-line", oneLine}, {"gzip", codectest.Gzip(wrapped)}} {
		b.Run(c[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if rows, err := codectest.Drain(open(c[1])); err != nil || rows != length {
					b.Fatal(rows, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/length, "ns/base")
		})
	}
}
