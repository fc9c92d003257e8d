// Package segment aligns sequences with the states of a mixture of hidden Markov
// models.
//
// One component i of the mixture generates a whole sequence x. With γ(t,k) the
// mixture's posterior of state k at time t, a path y has two scores,
//
//	V(y) = ln p(y|x)        P(y) = Σ_t ln γ(t, y_t)
//
// and the decoder maximises the hybrid log-likelihood F = αV + (1−α)P on a ladder
// of α from 0 (fewest expected errors) to 1 (the most probable path). V is a
// logsumexp over the components' s_i(y) = ln p(y,i|x), so no single Viterbi pass
// finds the optimum; the Method says what is done about that.
//
// Compile turns a Model into a Mixture, which any number of goroutines may share.
// Each makes its own Decoder, whose Decode gives a Result.
//
// The decoder works through a sequence in blocks of time. For each block it keeps
// the few numbers from which the block can be computed again, and keeps the rest
// only while Options.Cache lasts, so the length of a sequence is limited by time
// rather than memory. The answer depends on neither the cache, nor the number of
// cores, nor the processor's vector instructions.
package segment
