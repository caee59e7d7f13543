package workloads

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
)

// poolBytes is more than a compressor sees at once, so that it finds no repeats among payloads.
const poolBytes = 4 << 20

// Payloads makes message bodies. All of a trial's producers share it.
type Payloads struct {
	samples [][]byte
	sizes   []WeightedSize
	weights weights
	pool    []byte
}

// Payloads reads the workload's samples, or generates its bytes from the seed.
func (w Workload) Payloads(seed uint64) (*Payloads, error) {
	p := &Payloads{sizes: w.Sizes}
	for _, path := range w.Samples {
		sample, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		p.samples = append(p.samples, append(sample, make([]byte, max(0, MinSize-len(sample)))...))
	}
	if len(p.samples) > 0 {
		return p, nil
	}
	if len(p.sizes) == 0 {
		p.sizes = []WeightedSize{{Min: w.Size, Max: w.Size, Weight: 1}}
	}
	p.weights = newWeights(len(p.sizes), func(i int) float64 { return p.sizes[i].Weight })

	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	p.pool = make([]byte, poolBytes+w.MaxSize())
	_, _ = rand.NewChaCha8(key).Read(p.pool) // It cannot fail.
	const block = 256
	zeros := int(w.Compressibility*block + 0.5)
	for start := 0; start < len(p.pool); start += block {
		clear(p.pool[start:min(start+zeros, len(p.pool))])
	}
	return p, nil
}

// PayloadSource is one producer's stream of payloads.
type PayloadSource struct {
	payloads *Payloads
	random   *rand.Rand
	offset   int
}

// Source starts a stream at a place of its own.
func (p *Payloads) Source(random *rand.Rand) *PayloadSource {
	return &PayloadSource{payloads: p, random: random, offset: random.IntN(poolBytes)}
}

// Next returns the next payload, which must not be changed.
func (s *PayloadSource) Next() []byte {
	p := s.payloads
	if len(p.samples) > 0 {
		s.offset++
		return p.samples[s.offset%len(p.samples)]
	}
	sizes := &p.sizes[p.weights.pick(s.random)]
	size := int(sizes.Min)
	if sizes.Max > sizes.Min {
		size += s.random.IntN(int(sizes.Max-sizes.Min) + 1)
	}
	start := s.offset
	s.offset = (start + size) % poolBytes
	return p.pool[start : start+size]
}
