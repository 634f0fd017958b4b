package sqlio

import (
	"context"
	"strings"
)

// Batch gathers rows into multi-row INSERT statements.
type Batch struct {
	q              Querier
	insert, suffix string
	maxValues      int
	rows           int
	values         []any
}

// NewBatch returns a batch for "INSERT INTO table (columns)", with an optional suffix such as an
// OnConflict clause. Call Flush after the last Add.
func (d Dialect) NewBatch(q Querier, insert, suffix string) *Batch {
	batch := &Batch{q: q, insert: insert, suffix: suffix, maxValues: 20_000}
	if d.Embedded { // SQLite has no round trip to save, and binds long statements slowly.
		batch.maxValues = 150
	}
	return batch
}

// Add queues one row, and writes the queue once it is full.
func (b *Batch) Add(ctx context.Context, values ...any) error {
	b.rows++
	b.values = append(b.values, values...)
	if len(b.values) < b.maxValues {
		return nil
	}
	return b.Flush(ctx)
}

// Flush writes the queued rows.
func (b *Batch) Flush(ctx context.Context) error {
	if b.rows == 0 {
		return nil
	}
	row := Placeholders(len(b.values) / b.rows)
	_, err := b.q.ExecContext(ctx, b.insert+" VALUES "+row+strings.Repeat(","+row, b.rows-1)+b.suffix, b.values...)
	b.rows, b.values = 0, b.values[:0]
	return err
}
