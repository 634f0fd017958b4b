package sqlio

import (
	"context"
	"fmt"

	"github.com/rollrank/rollrank/internal/secret"
)

// GatherRanges is ReadRanges for a DoFn, whose emitters belong to one goroutine: whatever read sends
// is passed to take on the caller's goroutine.
func GatherRanges[R fmt.Stringer, T any](ctx context.Context, ref secret.Ref, connections int, ranges []R,
	read func(ctx context.Context, db *DB, r R, send func(T) error) error, take func(T),
) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sent := make(chan T, connections)
	go func() {
		defer close(sent)
		err = ReadRanges(ctx, ref, connections, ranges, func(ctx context.Context, db *DB, r R) error {
			return read(ctx, db, r, func(value T) error {
				select {
				case sent <- value:
					return nil
				case <-ctx.Done():
					return context.Cause(ctx)
				}
			})
		})
	}()
	for value := range sent {
		take(value)
	}
	return err
}
