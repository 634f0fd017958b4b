package ranksql

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/rollrank/rollrank/internal/exit"
	"github.com/rollrank/rollrank/internal/progress"
	"github.com/rollrank/rollrank/internal/rank"
	"github.com/rollrank/rollrank/internal/seed"
	"github.com/rollrank/rollrank/io/sqlio"
)

// Seed fills the standard bucket tables with a shop whose last bucket ends at until, all or nothing.
// It replaces an earlier seed, and refuses any other rows.
func Seed(ctx context.Context, db *sqlio.DB, shop seed.Shop, until time.Time, storageZone *time.Location) (counts rank.RowCounts, err error) {
	sources, err := OpenSources(ctx, db, rank.StandardTables(), storageZone)
	if err != nil {
		return counts, err
	}
	err = db.WriteOnce(ctx, func(tx *sql.Tx) error {
		for _, source := range sources {
			if err := source.clearSeed(ctx, tx); err != nil {
				return err
			}
		}
		for _, source := range sources {
			rows := shop.Rows(source.Kind)
			counts[source.Kind] = int64(len(rows))
			if err := source.insertSeed(ctx, tx, rows, until, shop.Span()); err != nil {
				return err
			}
		}
		return nil
	})
	return counts, err
}

func (s Source) seedMark() string { return "seed." + s.Kind.String() }

// fingerprint changes when anyone adds, removes or edits a row. It is "" for an empty table.
func (s Source) fingerprint(ctx context.Context, tx *sql.Tx) (string, error) {
	var rows, values, ids sql.NullString
	err := tx.QueryRowContext(ctx, s.sql("SELECT COUNT(*), SUM({value}), SUM({id} % 1000003) FROM {table}")).Scan(&rows, &values, &ids)
	if !ids.Valid {
		return "", err
	}
	return rows.String + " " + values.String + " " + ids.String, err
}

func (s Source) clearSeed(ctx context.Context, tx *sql.Tx) error {
	seeded, err := sqlio.Meta(ctx, tx, s.seedMark())
	if err != nil {
		return err
	}
	foreign := exit.Usage.Errorf("%s holds rows that seed did not write, and seed will not touch them: use an empty database", s.Table)
	if seeded == "" && !s.Newest.IsZero() {
		return foreign
	}
	found, err := s.fingerprint(ctx, tx)
	if found == "" || err != nil {
		return err
	}
	if found != seeded {
		return foreign
	}
	_, err = tx.ExecContext(ctx, s.sql("DELETE FROM {table}"))
	return err
}

func (s Source) insertSeed(ctx context.Context, tx *sql.Tx, rows []seed.Row, until time.Time, days int) error {
	defer progress.Start("seeding "+s.Kind.String(), int64(len(rows)))()
	timeFirst := s.Shape.KeyStartsWith(s.Time)
	slices.SortFunc(rows, func(a, b seed.Row) int { // Key order loads several times faster.
		if timeFirst && a.Bucket != b.Bucket || a.ProductID == b.ProductID {
			return cmp.Compare(a.Bucket, b.Bucket)
		}
		return cmp.Compare(a.ProductID, b.ProductID)
	})
	times := make([]string, days*seed.BucketsPerDay)
	for i := range times {
		times[i] = s.wallClock(until.Add(-time.Duration(len(times)-i) * rank.BucketLength))
	}
	columns, add := "{id}, {time}, {value}", []string{s.Value}
	if s.Kind == rank.Orders {
		columns, add = columns+", order_count, quantity", append(add, "order_count", "quantity")
	}
	for i, column := range add { // A storage zone with daylight saving repeats an hour's wall clocks.
		add[i] = fmt.Sprintf("%s = %[1]s + %s", column, s.db.Incoming(column))
	}
	batch := s.db.NewBatch(tx, s.sql("INSERT INTO {table} ("+columns+")"), s.db.OnConflict(add...))
	for _, row := range rows {
		var err error
		if events := int64(row.Events); s.Kind == rank.Orders {
			err = batch.Add(ctx, row.ProductID, times[row.Bucket], events*seed.OrderAmount, events, events)
		} else {
			err = batch.Add(ctx, row.ProductID, times[row.Bucket], events)
		}
		if err != nil {
			return err
		}
		progress.Add(1)
	}
	if err := batch.Flush(ctx); err != nil {
		return err
	}
	seeded, err := s.fingerprint(ctx, tx)
	if err != nil {
		return err
	}
	return s.db.SetMeta(ctx, tx, s.seedMark(), seeded)
}
