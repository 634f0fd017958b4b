// Package runners executes pipelines. It is the only code that touches Beam's flags and globals.
package runners

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	beamlog "github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // Deprecated, but the fastest way to run in one process.
	"github.com/spf13/pflag"

	"github.com/rollrank/rollrank/internal/secret"
)

// The runners.
const (
	Direct = "direct"
	Prism  = "prism"
)

const maxConnections = 256

// Options choose and size a runner.
type Options struct {
	Name        string
	Connections int // The most that the readers may open, over all workers.
}

// Defaults returns the options of a run on this machine.
func Defaults() Options { return Options{Name: Direct, Connections: 4} }

// AddFlags binds the options to flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Name, "runner", o.Name, "where the pipeline runs: direct or prism")
	flags.IntVar(&o.Connections, "connections", o.Connections, "most database connections that the readers open, over all workers")
}

// Validate checks the options for a job on an embedded store or on MySQL.
func (o Options) Validate(_ bool) error {
	if o.Name != Direct && o.Name != Prism {
		return fmt.Errorf("unknown runner %q: use direct or prism", o.Name)
	}
	if o.Connections < 1 || o.Connections > maxConnections {
		return fmt.Errorf("--connections must be from 1 to %d", maxConnections)
	}
	return nil
}

// Detached reports whether Run returns before the job ends.
func (o Options) Detached() bool { return false }

// InProcess returns options for a pipeline that must hand its results back to this process.
func (o Options) InProcess() Options { return o }

// Spread is how a read is divided.
type Spread struct {
	Items       int // Work items, which may run at once on different workers.
	Connections int // For each item.
	Partitions  int // Keys to shuffle by.
}

// Spread divides the connections. The direct runner has one goroutine, so one item takes them all.
func (o Options) Spread() Spread { return Spread{Items: 1, Connections: o.Connections, Partitions: 4} }

// Stores are the URLs of what a job reads and writes. Replica and Redis may be empty.
type Stores struct{ Database, Replica, Redis string }

// Credentials tell workers where to find the Stores.
type Credentials struct{ Database, Reads, Redis secret.Ref }

// Credentials returns references that this runner's workers can resolve.
func (o Options) Credentials(stores Stores) Credentials {
	credentials := Credentials{Database: secret.Local(stores.Database), Reads: secret.Local(stores.Replica), Redis: secret.Local(stores.Redis)}
	if stores.Replica == "" {
		credentials.Reads = credentials.Database
	}
	return credentials
}

// Run executes a pipeline, and stops it if ctx ends. A nil error does not prove success: only the
// record that the sink commits does.
func (o Options) Run(ctx context.Context, jobName string, pipeline *beam.Pipeline) (err error) {
	initBeam()
	slog.DebugContext(ctx, "starting the pipeline", "job", jobName, "runner", o.Name)
	if o.Name == Prism {
		err = runOnPrism(ctx, jobName, pipeline)
	} else {
		_, err = direct.Execute(ctx, pipeline)
	}
	return rootCause(ctx, err)
}

var initBeam = sync.OnceFunc(func() {
	beamlog.SetLogger(debugLogger{})
	defer setDefaultLogger(slog.Default()) // Init installs one of its own.
	beam.Init()
})
