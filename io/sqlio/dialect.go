package sqlio

import (
	"strings"
)

// Dialect covers the statements that MySQL and SQLite spell differently.
type Dialect struct {
	Embedded bool // SQLite.
}

// Pick returns the spelling for this dialect.
func (d Dialect) Pick(mysql, sqlite string) string {
	if d.Embedded {
		return sqlite
	}
	return mysql
}

// ForUpdate ends a SELECT that locks its rows. An SQLite transaction already holds the only write lock.
func (d Dialect) ForUpdate() string { return d.Pick(" FOR UPDATE", "") }

// ForShare ends a SELECT that keeps its rows from changing.
func (d Dialect) ForShare() string { return d.Pick(" LOCK IN SHARE MODE", "") }

// OnConflict ends an INSERT, and applies assignments to a row that already has the key.
func (d Dialect) OnConflict(assignments ...string) string {
	return d.Pick(" ON DUPLICATE KEY UPDATE ", " ON CONFLICT DO UPDATE SET ") + strings.Join(assignments, ", ")
}

// Incoming is the value that an upsert tried to insert into column.
func (d Dialect) Incoming(column string) string {
	return d.Pick("VALUES("+column+")", "excluded."+column)
}

// Overwrite ends an INSERT, and replaces columns in a row that already has the key.
func (d Dialect) Overwrite(columns ...string) string {
	assignments := make([]string, len(columns))
	for i, column := range columns {
		assignments[i] = column + " = " + d.Incoming(column)
	}
	return d.OnConflict(assignments...)
}

// Quote makes name an identifier, whatever it holds.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteTable quotes "table" or "schema.table".
func QuoteTable(name string) string {
	if schema, table, qualified := strings.Cut(name, "."); qualified {
		return Quote(schema) + "." + Quote(table)
	}
	return Quote(name)
}

// Placeholders returns "(?,?,?)" for n values. n must be at least 1.
func Placeholders(n int) string { return "(?" + strings.Repeat(",?", n-1) + ")" }

// Args converts values for use with Placeholders.
func Args[T any](values []T) []any {
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = value
	}
	return args
}
