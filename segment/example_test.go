package segment_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

// sleepers is a mixture of a sound and a restless sleeper, seen through how much they move.
func sleepers() *segment.Mixture {
	movement := []emission.Block{&emission.Gaussian{
		Columns: []string{"movement"}, Mean: [][]float64{{3}, {0}}, Variance: [][]float64{{1}, {1}},
	}}
	mixture, err := segment.Compile(&segment.Model{
		States: []string{"awake", "asleep"},
		Components: []segment.Component{
			{Name: "sound", Weight: 0.7, Initial: []float64{1, 0}, Transition: [][]float64{{0.7, 0.3}, {0.01, 0.99}}, Emissions: movement},
			{Name: "restless", Weight: 0.3, Initial: []float64{1, 0}, Transition: [][]float64{{0.6, 0.4}, {0.3, 0.7}}, Emissions: movement},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	return mixture
}

var night = emission.Sequence{Length: 7, Columns: []emission.Series{{Numbers: []float64{3.1, 2.6, 0.2, math.NaN(), 1.9, -0.4, 0.3}}}}

func Example() {
	ctx, mixture := context.Background(), sleepers()
	decoder, err := mixture.NewDecoder(segment.Options{Alpha: 0.5, Prove: true})
	if err != nil {
		log.Fatal(err)
	}
	result, err := decoder.Decode(ctx, night)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mixture.Components()[result.Component], "optimal:", result.Rungs[result.Chosen].Optimal)
	err = result.Chunks(ctx, 0, func(c *segment.Chunk) error {
		for t, state := range c.State {
			fmt.Printf("%d %s %.2f\n", c.From+t, mixture.Names()[state], c.Confidence[t])
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// sound optimal: true
	// 0 awake 1.00
	// 1 awake 0.95
	// 2 asleep 0.96
	// 3 asleep 0.88
	// 4 asleep 0.84
	// 5 asleep 1.00
	// 6 asleep 1.00
}

func ExampleDecoder_HybridEM() {
	decoder, err := sleepers().NewDecoder(segment.Options{})
	if err != nil {
		log.Fatal(err)
	}
	alwaysAwake := make([]uint8, night.Length)
	path, rung, err := decoder.HybridEM(context.Background(), night, 1, alwaysAwake)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v has probability %.2f\n", path, math.Exp(rung.LogPath))
	// Output: [0 0 1 1 1 1 1] has probability 0.75
}
