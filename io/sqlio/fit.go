package sqlio

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

// Fit is how a table on the server compares with what a job needs of it.
type Fit struct {
	Denied         []string // Privileges.
	Grant          string   // The statement that gives them.
	MissingColumns []string
	Transactional  bool
}

var columnDefinition = regexp.MustCompile(`(?:^|,)\s*([a-z][a-z0-9_]*) [A-Z{]`)

// Fit checks table's columns, and tries each privilege with a statement that matches no row.
func (db *DB) Fit(ctx context.Context, table Table, privileges []string) (fit Fit, err error) {
	var columns []string
	for _, match := range columnDefinition.FindAllStringSubmatch(table.Columns, -1) {
		columns = append(columns, match[1])
	}
	name, last := Quote(table.Name), columns[len(columns)-1]
	for _, privilege := range privileges {
		_, err := db.ExecContext(ctx, map[string]string{
			"SELECT": "SELECT 1 FROM " + name + " WHERE 0",
			"INSERT": "INSERT INTO " + name + " (" + last + ") SELECT NULL FROM (SELECT 1) AS one WHERE 0",
			"UPDATE": "UPDATE " + name + " SET " + last + " = NULL WHERE 0",
			"DELETE": "DELETE FROM " + name + " WHERE 0",
		}[privilege])
		if Denied(err) {
			fit.Denied = append(fit.Denied, privilege)
		} else if MissingTable(err) || ReadOnly(err) {
			return fit, err
		}
	}
	if len(fit.Denied) > 0 {
		fit.Grant = db.Grant(table.Name, fit.Denied...)
		return fit, nil
	}
	shape, err := db.Inspect(ctx, table.Name)
	if err != nil {
		return fit, err
	}
	for _, column := range columns {
		if shape.Type(column) == "" {
			fit.MissingColumns = append(fit.MissingColumns, column)
		}
	}
	fit.Transactional, err = db.Transactional(ctx, table.Name)
	return fit, err
}

// Transactional reports whether every one of tables can roll back.
func (db *DB) Transactional(ctx context.Context, tables ...string) (bool, error) {
	if db.Embedded {
		return true, nil
	}
	others, err := Column[string](ctx, db, `SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()
		AND engine IN ('MyISAM', 'MEMORY', 'Aria', 'CSV', 'ARCHIVE') AND table_name IN `+Placeholders(len(tables)), Args(tables)...)
	return len(others) == 0, err
}

// Grant returns the statement that gives the connected user privileges on a table.
func (db *DB) Grant(table string, privileges ...string) string {
	if !strings.Contains(table, ".") {
		table = db.database + "." + table
	}
	return fmt.Sprintf("GRANT %s ON %s TO %s;", strings.Join(privileges, ", "), QuoteTable(table), Quote(db.user))
}
