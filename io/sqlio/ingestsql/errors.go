package ingestsql

import (
	"context"
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rollrank/rollrank/io/sqlio"
)

// Passing reports whether a consumer should wait and try again: the database is down, busy or
// failing over, or another consumer was storing the same event.
func Passing(err error) bool {
	const readOnlyMode = 1836
	return sqlio.Transient(err) || sqlio.ReadOnly(err) || isServerError(err, readOnlyMode) ||
		errors.Is(err, errSeenMeanwhile) || errors.Is(err, context.DeadlineExceeded)
}

func outOfRange(err error) bool {
	embedded, ok := errors.AsType[*sqlite.Error](err)
	return ok && embedded.Code() == sqlite3.SQLITE_CONSTRAINT_NOTNULL || isServerError(err, 1264, 1690)
}

// duplicateKey needs no SQLite case, because there writers take turns.
func duplicateKey(err error) bool { return isServerError(err, 1062) }

func isServerError(err error, numbers ...uint16) bool {
	server, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, server.Number)
}
