package redisio

import (
	"context"
	"math"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/rollrank/rollrank/internal/calendar"
)

// How long the lists that `serve` computes stay in Redis.
const (
	DailyTTL    = 2 * 24 * time.Hour
	RealtimeTTL = 10 * time.Minute
)

// DailyKey returns the key of one day's list.
func DailyKey(date calendar.Date, group string) string {
	return "ranking:daily:" + date.Compact() + ":" + group
}

// RealtimeKey returns the key of the last hour's list.
func RealtimeKey(group string) string { return "ranking:realtime:" + group }

// OldestVersion returns the lowest version among keys, without reading their sets. It is 0 if any has none.
func (c *Client) OldestVersion(ctx context.Context, keys []string) (int64, error) {
	conn, err := c.connect(ctx)
	if err != nil {
		return 0, err
	}
	pipe, replies := conn.Pipeline(), make([]*redis.SliceCmd, len(keys))
	for i, key := range keys {
		replies[i] = pipe.MGet(ctx, versionKey(key)) // Unlike GET, it does not fail on an absent key.
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return 0, err
	}
	oldest := int64(math.MaxInt64)
	for _, reply := range replies {
		text, _ := reply.Val()[0].(string)
		version, _ := strconv.ParseInt(text, 10, 64) // Anything else counts as no version.
		oldest = min(oldest, version)
	}
	return oldest, nil
}
