package sums

import (
	"math/bits"
	"slices"

	"github.com/rollrank/rollrank/internal/rank"
)

const hashMultiplier = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio: spreads dense and sparse ids alike.

const (
	recentBits = 15 // 1 MiB of cells, which the CPU's cache holds.
	vacant     = -1 // The segment of a slot that holds no cell.
)

// Table sums rows as they are read. This is the job's hottest loop, and a full hash table would miss
// the CPU's cache on nearly every row. So busy products are summed in a small one, and whatever
// does not stay there is appended and sorted once. Draining keeps the memory.
type Table struct {
	cells, spare []Cell
	recent       *[1 << recentBits]Cell
	unordered    bool // Rows that arrive in key order need neither recent nor a sort.
}

// Len returns the number of cells held, apart from the recent ones.
func (t *Table) Len() int { return len(t.cells) }

// Reset empties the table.
func (t *Table) Reset() {
	t.evictAll()
	t.cells = t.cells[:0]
}

// Add adds amount to a product's total in a segment.
func (t *Table) Add(productID int64, segment int, amount rank.Amount) error {
	if !t.unordered {
		return t.addInOrder(Cell{productID, segment, amount})
	}
	folded := productID ^ productID>>recentBits ^ productID>>(2*recentBits) ^ productID>>(3*recentBits)
	slot := &t.recent[(int(folded)^segment<<(recentBits-6))&(len(t.recent)-1)]
	if slot.ProductID == productID && slot.Segment == segment {
		return slot.add(amount)
	}
	t.evict(slot)
	*slot = Cell{productID, segment, amount}
	return nil
}

func (t *Table) addInOrder(cell Cell) error {
	if len(t.cells) > 0 {
		last := &t.cells[len(t.cells)-1]
		order := compareCells(last, &cell)
		if order == 0 {
			return last.add(cell.Total)
		}
		if t.unordered = order > 0; t.unordered && t.recent == nil {
			t.recent = new([1 << recentBits]Cell)
			for i := range t.recent {
				t.recent[i].Segment = vacant
			}
		}
	}
	t.evict(&cell)
	return nil
}

// evict moves a slot's cell, if it has one, to the end of cells.
func (t *Table) evict(slot *Cell) {
	if slot.Segment == vacant {
		return
	}
	if len(t.cells) == cap(t.cells) { // Doubling leaves less garbage than append's smaller steps.
		t.cells = slices.Grow(t.cells, max(1024, len(t.cells)))
	}
	t.cells, slot.Segment = append(t.cells, *slot), vacant
}

func (t *Table) evictAll() {
	for i := 0; t.unordered && i < len(t.recent); i++ {
		t.evict(&t.recent[i])
	}
	t.unordered = false
}

// Drain empties the table into one block per partition. A product always lands in the same one.
func (t *Table) Drain(partitions int) ([]Block, error) {
	defer t.Reset()
	if t.unordered {
		t.evictAll()
		t.sort()
	}
	writers := make([]blockWriter, partitions)
	for i := range t.cells {
		cell := &t.cells[i]
		if i+1 < len(t.cells) && compareCells(cell, &t.cells[i+1]) == 0 {
			if err := t.cells[i+1].add(cell.Total); err != nil {
				return nil, err
			}
			continue
		}
		partition, _ := bits.Mul64(uint64(cell.ProductID)*hashMultiplier, uint64(partitions))
		writers[partition].write(cell)
	}
	blocks := make([]Block, partitions)
	for i := range writers {
		blocks[i] = writers[i].block
	}
	return blocks, nil
}

// sort is a radix sort by segment and then by id, over only the bits in which the cells differ.
func (t *Table) sort() {
	var segmentBits, idBits uint64
	for i := 1; i < len(t.cells); i++ {
		segmentBits |= uint64(t.cells[i].Segment ^ t.cells[0].Segment)
		idBits |= uint64(t.cells[i].ProductID ^ t.cells[0].ProductID)
	}
	t.sortBy(segmentBits, 0)
	t.sortBy(idBits, -1)
}

// sortBy sorts by id if idMask is all ones, and by segment if it is zero. A mask is cheaper than a call.
func (t *Table) sortBy(varyingBits uint64, idMask int64) {
	const digitBits, digitMask = 11, 1<<11 - 1
	key := func(c *Cell) uint64 { return uint64(c.ProductID&idMask | int64(c.Segment)&^idMask) }
	t.spare = slices.Grow(t.spare[:0], len(t.cells))[:len(t.cells)]
	for shift := bits.TrailingZeros64(varyingBits); varyingBits>>shift != 0; shift += digitBits {
		from, to := t.cells, t.spare
		var next [digitMask + 1]int
		for i := range from {
			next[key(&from[i])>>shift&digitMask]++
		}
		start := 0
		for digit := range next {
			next[digit], start = start, start+next[digit]
		}
		for i := range from {
			digit := key(&from[i]) >> shift & digitMask
			to[next[digit]] = from[i]
			next[digit]++
		}
		t.cells, t.spare = to, from
	}
}
