// Package recap wires the family recap pipeline, which serves weeks and months alike.
package recap

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/rollrank/rollrank/pipelines/rangeread"
	"github.com/rollrank/rollrank/transforms/activity"
)

// Publishing returns the pipeline that writes every live family's recap of the scan's window.
// storedBytes is the usage in the stored recaps of a sample of families.
func Publishing(scan Scan, sink Sink, storedBytes map[int64]int64) *beam.Pipeline {
	pipeline, s := beam.NewPipelineWithRoot()
	blocks, tallies := readSources(s, scan)
	families, findings := activity.Merge(s, scan.Window.Period.Kind, storedBytes, blocks)
	verdict := beam.ParDo(s.Scope("judge"), &judgeFn{Force: sink.Force, Ranges: rangeread.Count(scan.Items)},
		beam.Impulse(s), beam.SideInput{Input: findings}, beam.SideInput{Input: tallies})
	// A side input is complete before it is read, so no row is written until every family has passed.
	written := beam.ParDo(s.Scope("write"), &writeFn{Sink: sink, Window: scan.Window, Connections: scan.Connections},
		families, beam.SideInput{Input: verdict})
	beam.ParDo0(s.Scope("record"), &recordFn{Sink: sink}, beam.Impulse(s), beam.SideInput{Input: verdict}, beam.SideInput{Input: written})
	return pipeline
}
