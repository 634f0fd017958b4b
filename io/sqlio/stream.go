package sqlio

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/rollrank/rollrank/internal/progress"
	"github.com/rollrank/rollrank/internal/secret"
)

// Row is one row as the driver decoded it. It is valid only during the call it is passed to.
type Row []driver.Value

// Stream calls visit for each row of a bulk read. It goes to the driver directly, in the binary
// protocol, because database/sql's Scan costs more per row than MySQL's read does. A result that was
// cut short is an error.
func (db *DB) Stream(ctx context.Context, query string, visit func(Row) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error {
		statement, err := raw.(driver.ConnPrepareContext).PrepareContext(ctx, query) //nolint:forcetypeassert // Both drivers are.
		if err != nil {
			return err
		}
		defer statement.Close()
		rows, err := statement.(driver.StmtQueryContext).QueryContext(ctx, nil) //nolint:forcetypeassert // Likewise.
		if err != nil {
			return err
		}
		defer rows.Close()
		row := make(Row, len(rows.Columns()))
		for count := 0; ; count++ {
			switch err := rows.Next(row); {
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return err
			case count%4096 == 0 && ctx.Err() != nil: // SQLite does not watch ctx between rows.
				return context.Cause(ctx)
			}
			if err := visit(row); err != nil {
				return err
			}
		}
	})
}

// Literal returns a time, formatted by WallClock, as SQL for Stream, which takes no arguments so
// that the optimiser sees its bounds.
func Literal(wallClock string) string { return "'" + wallClock + "'" }

// Deal splits ranges into at most n work items, in turn, so that neighbours go to different workers.
func Deal[R any](ranges []R, n int) [][]R {
	items := make([][]R, min(n, len(ranges)))
	for i, r := range ranges {
		items[i%len(items)] = append(items[i%len(items)], r)
	}
	return items
}

// ReadRanges reads one work item on at most the given number of connections. read must hold back a
// range's output until the whole range has arrived: after a transient failure that range alone is
// read again. It is called from several goroutines.
func ReadRanges[R fmt.Stringer](ctx context.Context, ref secret.Ref, connections int, ranges []R, read func(context.Context, *DB, R) error) error {
	db, err := OpenRef(ctx, ref)
	if err != nil {
		return err
	}
	defer db.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(connections)
	for _, r := range ranges {
		group.Go(func() error {
			if err := Retry(ctx, func() error { return read(ctx, db, r) }); err != nil {
				return fmt.Errorf("read %s: %w", r, err)
			}
			progress.Add(1)
			return nil
		})
	}
	return group.Wait()
}
