package runners

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"strings"
)

var (
	// beforeCause ends the text that Beam puts before the error of a DoFn or a CombineFn.
	beforeCause = regexp.MustCompile(`\] failed:|invoking \w+\n`)
	// afterCause begins what a runner appends: a Java stack trace, or the plan that was running.
	afterCause = regexp.MustCompile(`\n\tat |\n\s*\nFull error:`)
)

// rootCause strips the layers of text that Beam and the runner wrap around a DoFn's error.
func rootCause(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	slog.DebugContext(ctx, "the pipeline failed", "error", err)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	marks := beforeCause.FindAllStringIndex(err.Error(), -1)
	if marks == nil {
		return err
	}
	cause := err.Error()[marks[len(marks)-1][1]:]
	return errors.New(strings.TrimSpace(afterCause.Split(cause, 2)[0]))
}
