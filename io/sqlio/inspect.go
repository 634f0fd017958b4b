package sqlio

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// Shape is what a read plan needs to know about a table. Names are in lower case.
type Shape struct {
	Types   map[string]string   // By column, without size or sign: "bigint", "datetime".
	Indexes map[string][]string // The columns of each index, by its name; the primary key is "PRIMARY".
	// Distinct is the server's estimate of how many values the primary key's first column has.
	Distinct int64
}

// KeyStartsWith reports whether the primary key begins with columns.
func (s Shape) KeyStartsWith(columns ...string) bool {
	return startsWith(s.Indexes["PRIMARY"], columns)
}

// IndexOn returns an index that begins with columns, the primary key if it does, or "".
func (s Shape) IndexOn(columns ...string) string {
	if s.KeyStartsWith(columns...) {
		return "PRIMARY"
	}
	var found string
	for name, indexed := range s.Indexes {
		if startsWith(indexed, columns) && (found == "" || name < found) {
			found = name
		}
	}
	return found
}

func startsWith(indexed, columns []string) bool {
	return len(indexed) >= len(columns) && slices.EqualFunc(indexed[:len(columns)], columns, strings.EqualFold)
}

// Type returns the type of column, or "" if the table has no such column.
func (s Shape) Type(column string) string { return s.Types[strings.ToLower(column)] }

// Inspect returns the shape of a table or view. It needs only SELECT on it.
func (db *DB) Inspect(ctx context.Context, table string) (Shape, error) {
	shape := Shape{Types: map[string]string{}, Indexes: map[string][]string{}}
	columns, err := db.named(ctx, db.Pick("SHOW COLUMNS FROM "+QuoteTable(table), "PRAGMA table_info("+Quote(table)+")"))
	if err != nil {
		return shape, err
	}
	if len(columns) == 0 {
		return shape, fmt.Errorf("no such table: %s", table)
	}
	for _, column := range columns {
		kind, _, _ := strings.Cut(strings.ReplaceAll(column["type"], "(", " "), " ")
		shape.Types[strings.ToLower(column[db.Pick("field", "name")])] = strings.ToLower(kind)
	}
	var keys []map[string]string
	if db.Embedded {
		keys, err = db.named(ctx, `SELECT IIF(l.origin = 'pk', 'PRIMARY', l.name) AS key_name, i.name AS column_name
			FROM pragma_index_list(?) l, pragma_index_info(l.name) i ORDER BY l.seq, i.seqno`, table)
	} else {
		keys, err = db.named(ctx, "SHOW INDEX FROM "+QuoteTable(table))
	}
	for _, key := range keys {
		name := key["key_name"]
		if key["visible"] == "NO" || key["ignored"] == "YES" {
			continue
		}
		if name == "PRIMARY" && shape.Indexes[name] == nil {
			_, _ = fmt.Sscan(key["cardinality"], &shape.Distinct) // No estimate leaves 0.
		}
		shape.Indexes[name] = append(shape.Indexes[name], strings.ToLower(key["column_name"]))
	}
	return shape, err
}

// EstimateRows returns the optimiser's guess at a table's size without reading it, or 0 on SQLite.
func (db *DB) EstimateRows(ctx context.Context, table string) (rows int64, err error) {
	if db.Embedded {
		return 0, nil
	}
	plan, err := db.named(ctx, "EXPLAIN FORMAT=TRADITIONAL SELECT 1 FROM "+QuoteTable(table))
	if err != nil && !Transient(err) {
		return 0, nil // Explaining a view takes more than SELECT, and a guess is optional.
	}
	if len(plan) > 0 {
		_, _ = fmt.Sscan(plan[0]["rows"], &rows)
	}
	return rows, err
}

// named returns rows by lower-case column name, for statements whose columns vary between servers.
func (db *DB) named(ctx context.Context, query string, args ...any) ([]map[string]string, error) {
	return Collect(ctx, db, func(rows *sql.Rows, row *map[string]string) error {
		names, err := rows.Columns()
		if err != nil {
			return err
		}
		values, targets := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range values {
			targets[i] = &values[i]
		}
		err = rows.Scan(targets...)
		*row = map[string]string{}
		for i, name := range names {
			(*row)[strings.ToLower(name)] = values[i].String
		}
		return err
	}, query, args...)
}
