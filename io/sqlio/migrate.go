package sqlio

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Schema is one feature's tables as they are today, and the way there from earlier releases.
type Schema struct {
	Name   string
	Tables []Table
	// Upgrades[n] takes version n+1 to n+2. An upgrade may change only tables named rollrank_*, must
	// be safe to repeat, and is never edited once released.
	Upgrades []func(context.Context, *DB) error
}

// Table is a table to create if it is missing. Columns holds MySQL column and key definitions, in
// which {id} is an auto-increment primary key and {nocase} makes text compare without case.
type Table struct {
	Name    string
	Columns string
	Indexes []Index
}

// Index is a secondary index. Columns is the list that goes between the parentheses.
type Index struct {
	Name    string
	Columns string
}

// MetaTable holds schema versions and other small facts.
var MetaTable = Table{Name: "rollrank_meta", Columns: `name VARCHAR(64) NOT NULL, value MEDIUMTEXT NOT NULL, PRIMARY KEY (name)`}

// Migrate brings schema up to date and returns the tables it created. A table that exists is left
// as it is, whoever made it.
func (db *DB) Migrate(ctx context.Context, schema Schema) (created []string, err error) {
	create := func(table Table) error {
		made, err := db.createIfMissing(ctx, table)
		if made {
			created = append(created, table.Name)
		}
		return err
	}
	if err := create(MetaTable); err != nil {
		return created, err
	}
	version, err := db.SchemaVersion(ctx, schema)
	if err != nil {
		return created, err
	}
	for ; version > 0 && version < schema.version(); version++ {
		if err := schema.Upgrades[version-1](ctx, db); err != nil {
			return created, fmt.Errorf("upgrade the %s tables to version %d: %w", schema.Name, version+1, err)
		}
	}
	for _, table := range schema.Tables {
		if err := create(table); err != nil {
			return created, err
		}
	}
	return created, db.SetMeta(ctx, db, schema.metaName(), strconv.Itoa(schema.version()))
}

func (s Schema) version() int     { return len(s.Upgrades) + 1 }
func (s Schema) metaName() string { return "schema." + s.Name }

// SchemaVersion returns the stored version of schema, or 0. It refuses a version from a newer release.
func (db *DB) SchemaVersion(ctx context.Context, schema Schema) (int, error) {
	stored, err := Meta(ctx, db, schema.metaName())
	if err != nil || stored == "" {
		return 0, err
	}
	version, err := strconv.Atoi(stored)
	if err != nil || version > schema.version() {
		return 0, fmt.Errorf("the %s tables are at version %s and this release knows up to %d: upgrade rollrank", schema.Name, stored, schema.version())
	}
	return version, nil
}

// RequireSchema fails unless schema has been migrated to this release's version.
func (db *DB) RequireSchema(ctx context.Context, schema Schema) error {
	var version int
	err := Retry(ctx, func() (err error) {
		version, err = db.SchemaVersion(ctx, schema)
		return err
	})
	if MissingTable(err) || err == nil && version < schema.version() {
		return fmt.Errorf("%s lacks this release's %s tables: run `rollrank migrate`", db, schema.Name)
	}
	return err
}

// HasTable reports whether a table or view exists.
func (db *DB) HasTable(ctx context.Context, name string) (bool, error) {
	_, err := Column[int](ctx, db, "SELECT 1 FROM "+QuoteTable(name)+" LIMIT 0")
	if MissingTable(err) {
		return false, nil
	}
	return err == nil, err
}

func (db *DB) createIfMissing(ctx context.Context, table Table) (bool, error) {
	if exists, err := db.HasTable(ctx, table.Name); exists || err != nil {
		return false, err
	}
	if _, err := db.ExecContext(ctx, db.createStatement(table)); err != nil {
		return false, fmt.Errorf("create table %s: %w", table.Name, err)
	}
	return true, nil
}

// createStatement makes the table and its indexes all or nothing.
func (d Dialect) createStatement(table Table) string {
	create := "CREATE TABLE IF NOT EXISTS " + Quote(table.Name) + " (" + strings.NewReplacer(
		"{id}", d.Pick("BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT"),
		"{nocase}", d.Pick("", "COLLATE NOCASE"),
	).Replace(table.Columns)
	var indexes string
	for _, index := range table.Indexes {
		indexes += d.Pick(", INDEX "+index.Name, "; CREATE INDEX IF NOT EXISTS "+index.Name+" ON "+Quote(table.Name)) + " (" + index.Columns + ")"
	}
	if !d.Embedded {
		return create + indexes + ") ENGINE=InnoDB DEFAULT CHARSET=utf8mb4"
	}
	create += ")"
	if !strings.Contains(table.Columns, "{id}") && strings.Contains(table.Columns, "PRIMARY KEY") {
		create += " WITHOUT ROWID" // Stores rows in key order, as InnoDB does.
	}
	return "BEGIN IMMEDIATE; " + create + indexes + "; COMMIT"
}

// Meta returns a stored fact about the database, or "".
func Meta(ctx context.Context, q Querier, name string) (value string, err error) {
	err = q.QueryRowContext(ctx, "SELECT value FROM rollrank_meta WHERE name = ?", name).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return value, err
}

// SetMeta stores a fact about the database.
func (d Dialect) SetMeta(ctx context.Context, q Querier, name, value string) error {
	_, err := q.ExecContext(ctx, "INSERT INTO rollrank_meta (name, value) VALUES (?, ?)"+d.Overwrite("value"), name, value)
	return err
}

// DeleteMeta forgets a fact about the database.
func DeleteMeta(ctx context.Context, q Querier, name string) error {
	_, err := q.ExecContext(ctx, "DELETE FROM rollrank_meta WHERE name = ?", name)
	return err
}
