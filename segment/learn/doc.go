// Package learn fits a mixture of hidden Markov models to sequences, with labels,
// with some, or with none.
//
// [Fit] sees the data in two ways. A [Sample], which it holds in memory, serves
// for the scale of each column and for starts and restarts. All of the data is
// behind [Data]: a model goes in and a [Tally] of statistics comes out, from this
// process ([Memory]) or from many machines. A fit goes through these stages:
//
//  1. Each restart clusters stretches of the sample into states, within each
//     label. The restarts take steps of EM, and the worse half drops out, until
//     one is left.
//  2. That one HMM, the pooled model, is climbed on all the data. Labels constrain
//     the paths, so with a state for each label this is counting.
//  3. For a mixture, each restart bends copies of the pooled model towards
//     sequences that differ. Without labels, each component of the best also tries
//     a fresh start. The mixture is climbed on all the data, with every component
//     shrunk towards the pooled model, so that a state means the same in all.
//  4. With sub-states, changes of label are made rarer if that labels the data
//     much better; see [Stickiness].
//
// Sums are taken in an order that depends on the data alone. The same data,
// options and seed give the same model, bit for bit, on any number of cores.
package learn
