package catalogsql

import (
	"context"
	"database/sql"
	"time"

	"github.com/rollrank/rollrank/io/sqlio"
)

// insert adds one row and returns its id.
func insert(ctx context.Context, tx *sql.Tx, into string, values ...any) (int64, error) {
	result, err := tx.ExecContext(ctx, "INSERT INTO "+into+" VALUES "+sqlio.Placeholders(len(values)), values...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

func utc(into *time.Time) sql.Scanner { return sqlio.ScanTime(into, time.UTC) }

func nullable(text string) sql.NullString { return sql.NullString{String: text, Valid: text != ""} }

func timeIf(present bool, t time.Time) sql.NullString {
	if !present {
		return sql.NullString{}
	}
	return nullable(sqlio.UTC(t))
}

// givenID leaves the choice to the database when id is 0.
func givenID(id int64) sql.NullInt64 { return sql.NullInt64{Int64: id, Valid: id != 0} }

func softDelete(ctx context.Context, tx *sql.Tx, table, column string, id int64, now time.Time) error {
	_, err := tx.ExecContext(ctx, "UPDATE "+table+" SET deleted_at = ?, updated_at = ? WHERE "+column+" = ? AND deleted_at IS NULL", sqlio.UTC(now), sqlio.UTC(now), id)
	return err
}

func (s Store) insertAll(ctx context.Context, tx *sql.Tx, into string, count int, row func(i int) []any) error {
	batch := s.db.NewBatch(tx, "INSERT INTO "+into, "")
	for i := range count {
		if err := batch.Add(ctx, row(i)...); err != nil {
			return err
		}
	}
	return batch.Flush(ctx)
}
