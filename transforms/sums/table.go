package sums

import (
	"math/bits"
	"slices"

	"github.com/rollrank/rollrank/internal/rank"
)

const (
	hashMultiplier = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio: spreads dense and sparse ids alike.
	initialSlots   = 1 << 10
)

// Table sums rows as they are read. It is a hash table of its own because this is the job's hottest
// loop: cells stay in arrival order, so rows that arrive sorted need no sorting, and draining keeps
// the memory for the next range.
type Table struct {
	cells []Cell
	slots []int32 // 1 + an index into cells, or 0. Its length is a power of two.
	spare []Cell
}

// Len returns the number of cells held.
func (t *Table) Len() int { return len(t.cells) }

// Reset empties the table.
func (t *Table) Reset() {
	t.cells = t.cells[:0]
	clear(t.slots)
}

// Add adds amount to a product's total in a segment.
func (t *Table) Add(productID int64, segment int, amount rank.Amount) error {
	if 2*len(t.cells) >= len(t.slots) {
		t.grow()
	}
	slot := t.slot(productID, segment)
	if *slot != 0 {
		return t.cells[*slot-1].add(amount)
	}
	t.cells = append(t.cells, Cell{productID, segment, amount})
	*slot = int32(len(t.cells))
	return nil
}

func (t *Table) slot(productID int64, segment int) *int32 {
	hash := (uint64(productID) ^ uint64(segment)<<40) * hashMultiplier
	for i := int(hash >> bits.LeadingZeros64(uint64(len(t.slots)-1))); ; i = (i + 1) & (len(t.slots) - 1) {
		index := t.slots[i]
		if index == 0 || t.cells[index-1].ProductID == productID && t.cells[index-1].Segment == segment {
			return &t.slots[i]
		}
	}
}

func (t *Table) grow() {
	t.slots = make([]int32, max(initialSlots, 2*len(t.slots)))
	for i := range t.cells {
		*t.slot(t.cells[i].ProductID, t.cells[i].Segment) = int32(i + 1)
	}
}

// Drain empties the table into one block per partition. A product always lands in the same one.
func (t *Table) Drain(partitions int) []Block {
	t.sort()
	writers := make([]blockWriter, partitions)
	for i := range t.cells {
		partition, _ := bits.Mul64(uint64(t.cells[i].ProductID)*hashMultiplier, uint64(partitions))
		writers[partition].write(&t.cells[i])
	}
	t.Reset()
	blocks := make([]Block, partitions)
	for i := range writers {
		blocks[i] = writers[i].block
	}
	return blocks
}

// sort is a radix sort by segment and then by id, which skips the digits that all cells share.
func (t *Table) sort() {
	if slices.IsSortedFunc(t.cells, func(a, b Cell) int { return compareCells(&a, &b) }) {
		return
	}
	var segmentBits, idBits uint64
	for i := range t.cells {
		segmentBits |= uint64(t.cells[i].Segment ^ t.cells[0].Segment)
		idBits |= uint64(t.cells[i].ProductID ^ t.cells[0].ProductID)
	}
	t.sortBy(segmentBits, func(c *Cell) uint64 { return uint64(c.Segment) })
	t.sortBy(idBits, func(c *Cell) uint64 { return uint64(c.ProductID) })
}

func (t *Table) sortBy(varyingBits uint64, key func(*Cell) uint64) {
	const digitBits, digitMask = 11, 1<<11 - 1
	t.spare = slices.Grow(t.spare[:0], len(t.cells))[:len(t.cells)]
	for shift := bits.TrailingZeros64(varyingBits); varyingBits>>shift != 0; shift += digitBits {
		var next [digitMask + 1]int
		for i := range t.cells {
			next[key(&t.cells[i])>>shift&digitMask]++
		}
		start := 0
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for i := range t.cells {
			digit := key(&t.cells[i]) >> shift & digitMask
			t.spare[next[digit]] = t.cells[i]
			next[digit]++
		}
		t.cells, t.spare = t.spare, t.cells
	}
}
