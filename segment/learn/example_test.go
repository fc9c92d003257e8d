package learn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mixseg/mixseg/segment/emission"
	"github.com/mixseg/mixseg/segment/learn"
)

func ExampleFit() {
	values := []float64{0.1, -0.2, 0, 0.1, 5.2, 4.9, 5, 4.9, 0.2, -0.1, 0.2}
	seq := learn.Sequence{Sequence: emission.Sequence{Length: len(values), Columns: []emission.Series{{Numbers: values}}}}
	var sample learn.Sample
	sample.Add(seq)

	block, err := emission.Spec{Family: "gaussian", Columns: []string{"x"}}.Block()
	if err != nil {
		log.Fatal(err)
	}
	result, err := learn.Fit(context.Background(), learn.Memory{Sequences: []learn.Sequence{seq}}, &sample, learn.Options{
		Search: learn.DefaultSearch(false),
		Blocks: []emission.Block{block},
		Sizes:  []learn.Size{{States: []int{2}, Components: 1}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for k, name := range result.Model.States {
		fmt.Printf("%s has the mean %.1f\n", name, learn.Describe(result.Model, k)[0].Mean)
	}
	// Output:
	// s1 has the mean 0.0
	// s2 has the mean 5.0
}
