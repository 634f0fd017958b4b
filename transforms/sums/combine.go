package sums

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	register.Combiner3[Pile, []byte, []byte](&mergeFn{})
}

// PerPartition takes KV<partition, Block bytes> and returns one block for each partition, in which
// every product has one cell per segment. That block must fit in memory, at about 4 bytes a cell.
func PerPartition(s beam.Scope, source string, blocks beam.PCollection) beam.PCollection {
	return beam.CombinePerKey(s.Scope("sum "+source), &mergeFn{}, blocks)
}

// Pile holds blocks of one partition, each more than twice the size of the next. Merging only
// neighbours of like size passes over a cell a logarithmic number of times.
type Pile struct {
	Blocks [][]byte
}

// Add puts a block on the pile.
func (p *Pile) Add(block Block) error {
	if len(block) > 0 {
		p.Blocks = append(p.Blocks, block)
	}
	return p.mergeWhile(func(below, top []byte) bool { return len(below) <= 2*len(top) })
}

// Size returns the bytes held.
func (p *Pile) Size() (bytes int) {
	for _, block := range p.Blocks {
		bytes += len(block)
	}
	return bytes
}

func (p *Pile) mergeWhile(shouldMerge func(below, top []byte) bool) error {
	for n := len(p.Blocks); n > 1 && shouldMerge(p.Blocks[n-2], p.Blocks[n-1]); n-- {
		merged, err := merge(p.Blocks[n-2], p.Blocks[n-1])
		if err != nil {
			return err
		}
		p.Blocks[n-1] = nil
		p.Blocks = append(p.Blocks[:n-2], merged)
	}
	return nil
}

// mergeFn is associative and commutative, because the sums are exact.
type mergeFn struct{}

func (*mergeFn) CreateAccumulator() Pile { return Pile{} }

func (*mergeFn) AddInput(p Pile, block []byte) (Pile, error) {
	err := p.Add(block)
	return p, err
}

func (*mergeFn) MergeAccumulators(a, b Pile) (Pile, error) {
	for _, block := range b.Blocks {
		if err := a.Add(block); err != nil {
			return a, err
		}
	}
	return a, nil
}

func (*mergeFn) ExtractOutput(p Pile) ([]byte, error) {
	if err := p.mergeWhile(func(_, _ []byte) bool { return true }); err != nil || len(p.Blocks) == 0 {
		return nil, err
	}
	return p.Blocks[0], nil
}
