package sqlio

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Locks holds named locks that the database, or the operating system, frees as soon as this process
// dies. It is not safe for concurrent use, except for Check.
type Locks struct {
	db     *DB
	conn   *sql.Conn // GET_LOCK belongs to a connection, so one is pinned.
	holder int64     // MySQL's id of conn; 0 on SQLite.
	files  []*flock.Flock
	inUse  sync.Mutex // Keeps Check from interrupting a query on conn.
}

// NewLocks returns an empty set of locks. Close it to free them.
func (db *DB) NewLocks(ctx context.Context) (*Locks, error) {
	locks := &Locks{db: db}
	if db.Embedded {
		return locks, os.MkdirAll(db.lockFolder(), 0o750)
	}
	return locks, Retry(ctx, func() (err error) {
		if locks.conn, err = db.Conn(ctx); err != nil {
			return err
		}
		if locks.holder, err = endWhenSilent(ctx, locks.conn); err != nil {
			locks.Close()
		}
		return err
	})
}

// endWhenSilent has the server end a session, and free its locks, after two minutes without a word.
// A host that loses power closes nothing, and the default is eight hours. It returns the session's id.
func endWhenSilent(ctx context.Context, session Querier) (id int64, err error) {
	if _, err := session.ExecContext(ctx, "SET SESSION wait_timeout = 120"); err != nil {
		return 0, err
	}
	err = session.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&id)
	return id, err
}

func (db *DB) lockFolder() string { return db.database + "-locks" }

// lockName scopes name to this database, since MySQL's locks are server-wide, within 64 characters.
func (db *DB) lockName(name string) string {
	scope := sha256.Sum256([]byte(db.database))
	return fmt.Sprintf("rollrank:%x:%s", scope[:6], name)
}

// Try takes the lock if it is free. name must be at most 40 characters, and fit for a file name.
func (l *Locks) Try(ctx context.Context, name string) (taken bool, err error) {
	if l.db.Embedded {
		file := flock.New(filepath.Join(l.db.lockFolder(), name))
		l.files = append(l.files, file)
		return file.TryLock()
	}
	l.inUse.Lock()
	defer l.inUse.Unlock()
	err = l.conn.QueryRowContext(ctx, "SELECT GET_LOCK(?, 0)", l.db.lockName(name)).Scan(&taken)
	return taken, err
}

// Check fails if the locks have been lost. They are lost unless it, or Try, is called at least once a minute.
func (l *Locks) Check(timeout time.Duration) error {
	if l.conn == nil {
		return nil
	}
	// Not the caller's context: cancelling a call closes its connection, and the locks with it.
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	l.inUse.Lock()
	defer l.inUse.Unlock()
	return l.conn.PingContext(ctx)
}

// Close frees the locks.
func (l *Locks) Close() {
	for _, file := range l.files {
		_ = file.Close()
	}
	if l.conn == nil {
		return
	}
	// Releasing first frees the locks before Close returns; dropping the connection frees them for certain.
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	_, _ = l.conn.ExecContext(ctx, "DO RELEASE_ALL_LOCKS()")
	_ = l.conn.Raw(func(any) error { return driver.ErrBadConn })
}

// lockHolder returns the MySQL connection that holds a lock, or 0.
func (db *DB) lockHolder(ctx context.Context, q Querier, name string) (holder int64, err error) {
	err = q.QueryRowContext(ctx, "SELECT COALESCE(IS_USED_LOCK(?), 0)", db.lockName(name)).Scan(&holder)
	return holder, err
}

// locked reports whether any process holds a lock.
func (db *DB) locked(ctx context.Context, name string) (bool, error) {
	if !db.Embedded {
		holder, err := db.lockHolder(ctx, db, name)
		return holder != 0, err
	}
	file := flock.New(filepath.Join(db.lockFolder(), name))
	defer file.Close()
	free, err := file.TryRLock()
	return err == nil && !free, nil
}
