package sqlio

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

var transientMySQLErrors = []uint16{
	1040,       // Too many connections.
	1053,       // Server shutting down.
	1158, 1159, // Network read failed or timed out.
	1160, 1161, // Network write failed or timed out.
	1205, // Lock wait timeout.
	1213, // Deadlock.
	1317, // Query killed.
	1927, // Connection killed (MariaDB).
	4031, // Disconnected for inactivity.
}

// Transient reports whether the same call may succeed a moment later.
func Transient(err error) bool {
	if embedded, ok := errors.AsType[*sqlite.Error](err); ok {
		return embedded.Code()&0xff == sqlite3.SQLITE_BUSY
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || isServerError(err, transientMySQLErrors...) || errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, sql.ErrConnDone) || errors.Is(err, io.ErrUnexpectedEOF)
}

// MissingTable reports whether err says that a table does not exist.
func MissingTable(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "Error 1146") || strings.Contains(err.Error(), "no such table"))
}

// Advice returns the next step for a common database error, or "". It goes by the text, because
// that is all that comes back from a worker.
func Advice(err error) string {
	if MissingTable(err) {
		return "Run `rollrank migrate` to create what is missing, or map your own tables in rollrank.yaml."
	}
	for _, known := range [][2]string{
		{"Error 1045", "Check the user and password in --db or ROLLRANK_DB."},
		{"Error 1044", "Check the database name in --db or ROLLRANK_DB, and that the user has grants on it."},
		{"Error 1049", "Create the database, or correct its name in --db or ROLLRANK_DB."},
		{"Error 1142", "The user lacks a grant: `rollrank doctor` prints the missing ones."},
		{"Error 1290", "The server is read-only: point --db at the primary, and --replica at the replica."},
		{"Error 3024", "The server's max_execution_time cut a read short: raise it for this user, or read from a --replica."},
		{"Error 3159", "The server requires TLS: add ?tls=true or ?tls-ca=FILE to the database URL."},
		{"x509: ", "Name the server's certificate authority with ?tls-ca=FILE in the URL."},
		{"not a database", "--db names a file that is not an SQLite database."},
		{"connect to mysql://", "Check that the server is up, and the host and port in --db or ROLLRANK_DB."},
		{"invalid connection", "The connection to MySQL kept dropping. Run the same command again once the server is stable."},
	} {
		if strings.Contains(err.Error(), known[0]) {
			if strings.Contains(err.Error(), "replica: ") {
				return strings.Replace(known[1], "--db or ROLLRANK_DB", "--replica or ROLLRANK_REPLICA", 1)
			}
			return known[1]
		}
	}
	return ""
}

// Denied reports whether err says that the user lacks a privilege on a table.
func Denied(err error) bool { return isServerError(err, 1142, 1143) }

// ReadOnly reports whether err says that the server takes no writes.
func ReadOnly(err error) bool { return isServerError(err, 1290) }

func isServerError(err error, numbers ...uint16) bool {
	server, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, server.Number)
}
