package sqlio

import (
	"context"
	"database/sql"
	"slices"
	"strings"
)

const valuesPerFlush = 20_000

// Batch inserts many rows in the way that is fastest on the store.
type Batch struct {
	Dialect
	tx             *sql.Tx
	insert, suffix string
	columns        int
	values         []any
}

// NewBatch returns a batch for "INSERT INTO table (columns)", with an optional suffix such as an
// OnConflict clause. Call Flush after the last Add.
func (d Dialect) NewBatch(tx *sql.Tx, insert, suffix string) *Batch {
	return &Batch{Dialect: d, tx: tx, insert: insert, suffix: suffix}
}

// Add queues one row, and writes the queue once it is full.
func (b *Batch) Add(ctx context.Context, values ...any) error {
	b.columns, b.values = len(values), append(b.values, values...)
	if len(b.values) < valuesPerFlush {
		return nil
	}
	return b.Flush(ctx)
}

// Flush writes the queued rows.
func (b *Batch) Flush(ctx context.Context) error {
	values := b.values
	if b.values = values[:0]; len(values) == 0 {
		return nil
	}
	row := Placeholders(b.columns)
	if !b.Embedded {
		_, err := b.tx.ExecContext(ctx, b.insert+" VALUES "+row+strings.Repeat(","+row, len(values)/b.columns-1)+b.suffix, values...)
		return err
	}
	// SQLite has no round trip to save, and journals every page that a multi-row statement touches.
	statement, err := b.tx.PrepareContext(ctx, b.insert+" VALUES "+row+b.suffix)
	if err != nil {
		return err
	}
	defer statement.Close()
	unwatched := context.WithoutCancel(ctx) // The driver would start a goroutine for each row. The transaction still ends with ctx.
	for one := range slices.Chunk(values, b.columns) {
		if _, err := statement.ExecContext(unwatched, one...); err != nil {
			return err
		}
	}
	return nil
}
