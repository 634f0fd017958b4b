package sums

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	register.Combiner3[pile, []byte, []byte](&mergeFn{})
}

// PerPartition takes KV<partition, Block bytes> and returns one block for each partition, in which
// every product has one cell per segment. That block must fit in memory, at about 4 bytes a cell.
func PerPartition(s beam.Scope, source string, blocks beam.PCollection) beam.PCollection {
	return beam.CombinePerKey(s.Scope("sum "+source), &mergeFn{}, blocks)
}

// pile holds blocks, each more than twice the size of the next. Merging only neighbours of like size
// passes over a cell a logarithmic number of times.
type pile struct {
	Blocks [][]byte
}

func (p pile) collapsed(shouldMerge func(below, top []byte) bool) (pile, error) {
	for n := len(p.Blocks); n > 1 && shouldMerge(p.Blocks[n-2], p.Blocks[n-1]); n-- {
		merged, err := merge(p.Blocks[n-2], p.Blocks[n-1])
		if err != nil {
			return p, err
		}
		p.Blocks = append(p.Blocks[:n-2], merged)
	}
	return p, nil
}

// mergeFn is associative and commutative, because the sums are exact.
type mergeFn struct{}

func (*mergeFn) CreateAccumulator() pile { return pile{} }

func (*mergeFn) AddInput(p pile, block []byte) (pile, error) {
	p.Blocks = append(p.Blocks, block)
	return p.collapsed(func(below, top []byte) bool { return len(below) <= 2*len(top) })
}

func (fn *mergeFn) MergeAccumulators(a, b pile) (merged pile, err error) {
	for _, block := range b.Blocks {
		if a, err = fn.AddInput(a, block); err != nil {
			break
		}
	}
	return a, err
}

func (*mergeFn) ExtractOutput(p pile) ([]byte, error) {
	p, err := p.collapsed(func(_, _ []byte) bool { return true })
	if err != nil || len(p.Blocks) == 0 {
		return nil, err
	}
	return p.Blocks[0], nil
}
