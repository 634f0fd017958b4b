package sqlio

import (
	"database/sql"
	"fmt"
	"time"
)

const wallClockLayout = "2006-01-02 15:04:05.999999"

// WallClock formats t, in its own location, for a DATETIME column. Times always travel as this text,
// which sorts correctly in SQLite too.
func WallClock(t time.Time) string { return t.Format(wallClockLayout) }

// UTC formats t for a DATETIME column that holds UTC.
func UTC(t time.Time) string { return WallClock(t.UTC()) }

// Now is the current time for a DATETIME column that holds UTC.
func Now() string { return UTC(time.Now()) }

// ScanTime reads a DATETIME that holds wall-clock values of zone. NULL gives the zero time.
func ScanTime(into *time.Time, zone *time.Location) sql.Scanner { return timeScanner{into, zone} }

type timeScanner struct {
	into *time.Time
	zone *time.Location
}

func (s timeScanner) Scan(value any) (err error) {
	switch v := value.(type) {
	case nil:
		*s.into = time.Time{}
	case time.Time:
		*s.into = time.Date(v.Year(), v.Month(), v.Day(), v.Hour(), v.Minute(), v.Second(), v.Nanosecond(), s.zone)
	default: // SQLite returns the results of expressions as text.
		*s.into, err = time.ParseInLocation(wallClockLayout, fmt.Sprintf("%s", v), s.zone)
	}
	return err
}
