// Package progress draws one progress bar on a terminal. The bar belongs to the process, because
// the DoFns that advance it are rebuilt from the job graph and cannot be handed one.
package progress

import (
	"os"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

var current atomic.Pointer[progressbar.ProgressBar]

// Start shows a bar of total steps (-1 if unknown) until stop is called. It draws nothing unless
// stderr is a terminal.
func Start(label string, total int64) (stop func()) {
	if total == 0 || !term.IsTerminal(int(os.Stderr.Fd())) {
		return func() {}
	}
	bar := progressbar.NewOptions64(total,
		progressbar.OptionSetDescription(label),
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish())
	current.Store(bar)
	return func() {
		current.Store(nil)
		_ = bar.Finish()
	}
}

// Add advances the bar, if one is showing.
func Add(steps int64) {
	if bar := current.Load(); bar != nil {
		_ = bar.Add64(steps)
	}
}
