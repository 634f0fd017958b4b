package runners

import (
	"context"
	"log"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"sync"

	beamlog "github.com/apache/beam/sdks/v2/go/pkg/beam/log"
)

// debugLogger receives the lines of Beam's own log package.
type debugLogger struct{}

func (debugLogger) Log(ctx context.Context, _ beamlog.Severity, _ int, message string) {
	slog.DebugContext(ctx, message)
}

var defaultLoggerMutex sync.Mutex

// demotePrismLogs wraps the default logger, which prism writes to directly. The wrapper stays,
// because prism goes on logging after a job has ended.
func demotePrismLogs() {
	defaultLoggerMutex.Lock()
	defer defaultLoggerMutex.Unlock()
	handler := slog.Default().Handler()
	if _, wrapped := handler.(demoting); !wrapped {
		setDefaultLogger(slog.New(demoting{handler}))
	}
}

// setDefaultLogger keeps package log on stderr. slog.SetDefault would point it at logger, which is a
// loop if logger ends in slog's built-in handler.
func setDefaultLogger(logger *slog.Logger) {
	slog.SetDefault(logger)
	log.SetOutput(os.Stderr)
	log.SetFlags(log.LstdFlags)
}

// demoting turns the records that Beam's code wrote into debug lines.
type demoting struct{ slog.Handler }

func (d demoting) Handle(ctx context.Context, record slog.Record) error {
	if caller, _ := runtime.CallersFrames([]uintptr{record.PC}).Next(); strings.HasPrefix(caller.Function, "github.com/apache/beam/") {
		record.Level = slog.LevelDebug
	}
	if !d.Enabled(ctx, record.Level) {
		return nil
	}
	return d.Handler.Handle(ctx, record)
}

func (d demoting) WithAttrs(attrs []slog.Attr) slog.Handler {
	return demoting{d.Handler.WithAttrs(attrs)}
}

func (d demoting) WithGroup(name string) slog.Handler { return demoting{d.Handler.WithGroup(name)} }
