package rankapi

import (
	"context"
	"math"
	"time"

	"github.com/rollrank/rollrank/internal/calendar"
	"github.com/rollrank/rollrank/internal/rank"
	"github.com/rollrank/rollrank/io/redisio"
)

// Period is a ranking as the API names it.
type Period string

// The periods.
const (
	Daily    Period = "DAILY"
	Realtime Period = "REALTIME"
	Last7d   Period = "LAST_7D"
	Last30d  Period = "LAST_30D"
)

// PeriodNames lists the periods, the default first.
var PeriodNames = []string{string(Daily), string(Realtime), string(Last7d), string(Last30d)}

// Rolling returns the period that the job publishes, if p is one.
func (p Period) Rolling() (rank.Period, bool) {
	if p == Last7d {
		return rank.Last7d, true
	}
	return rank.Last30d, p == Last30d
}

// source is where a list was read.
type source string

const (
	fromRedis   source = "redis"
	fromMV      source = "mv"
	fromBuckets source = "buckets"
	fromNowhere source = "none"
)

// viewKey is what a request asks for.
type viewKey struct {
	period Period
	date   calendar.Date
	group  string
}

func keyOf(period Period, date calendar.Date, group string) viewKey {
	if period == Realtime { // There is one last hour, whatever the date.
		date = 0
	}
	return viewKey{period, date, group}
}

// origin tells which list answered a request.
type origin struct {
	source   source
	group    string
	anchor   calendar.Date
	asOf     time.Time // The end of what the list covers. Zero if unknown.
	outdated bool      // A newer one could not be had.
}

type list struct {
	origin
	entries []rank.Entry
}

var noList = list{origin: origin{source: fromNowhere, group: rank.Control}}

// readSet returns what Redis holds for key, if it answers in time with entries that can be served.
// An empty set proves nothing, because Redis may evict a set and keep its version.
func (s Settings) readSet(ctx context.Context, key string) (set redisio.Set, usable bool) {
	err := s.Breaker.Do(ctx, func(ctx context.Context) (err error) {
		set, err = s.Redis.Read(ctx, key)
		return err
	})
	if err != nil || set.Removed || len(set.Entries) == 0 {
		return set, false
	}
	return set, !math.IsInf(set.Entries[0].Score, 0) && !math.IsInf(set.Entries[len(set.Entries)-1].Score, 0)
}
