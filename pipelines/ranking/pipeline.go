// Package ranking wires the ranking pipeline. A nightly run has one anchor and a backfill has many;
// either way each bucket row is read once.
package ranking

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/rollrank/rollrank/pipelines/rangeread"
	"github.com/rollrank/rollrank/transforms/sums"
	"github.com/rollrank/rollrank/transforms/toplist"
)

// Publishing returns the pipeline that ranks the sink's anchors and publishes them.
func Publishing(scan Scan, sink Sink) *beam.Pipeline {
	pipeline, s := beam.NewPipelineWithRoot()
	tops, tallies := rankAll(s, scan, sink.requests())
	// The lists are side inputs, so that the final DoFn runs once even when there are none.
	beam.ParDo0(s.Scope("publish"), &publishFn{Sink: sink, Ranges: rangeread.Count(scan.Items)},
		beam.Impulse(s), beam.SideInput{Input: tops}, beam.SideInput{Input: tallies})
	return pipeline
}

func rankAll(s beam.Scope, scan Scan, requests []toplist.Request) (tops, tallies beam.PCollection) {
	views, likes, orders, tallies := readBuckets(s, scan)
	joined := beam.CoGroupByKey(s.Scope("join"),
		sums.PerPartition(s, "views", views),
		sums.PerPartition(s, "likes", likes),
		sums.PerPartition(s, "orders", orders))
	return toplist.Best(s, toplist.Score(s, requests, joined)), tallies
}
