// Package kernel holds the hot loops of the decoder.
//
// Each kernel is defined by its plain Go version. On amd64, versions for AVX2
// with FMA and for AVX-512 are generated from package gen, and the widest that
// the processor has is chosen at run time. All three do the same operations in
// the same order, so they give the same bits (but for an x86 without FMA). The build tag purego leaves the
// assembly out, and GODEBUG=cpu.avx512f=off or cpu.avx2=off turns a level off.
//
// The exported functions check shapes once and panic on a wrong one.
package kernel
