package runners

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"time"

	"github.com/apache/beam/sdks/v2/go/container/tools"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/extworker"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
)

// cancelTimeout bounds the wait for a cancelled job to stop. One that outlives it is fenced off anyway.
const cancelTimeout = 10 * time.Second

// environment says how a runner starts the workers: a URN of graphx, and that kind's setting.
type environment struct{ urn, config string }

// marshal returns the job graph in the form that every runner but direct takes.
func marshal(ctx context.Context, pipeline *beam.Pipeline, workers environment) (*pipepb.Pipeline, error) {
	edges, _, err := pipeline.Build()
	if err != nil {
		return nil, err
	}
	described, err := graphx.CreateEnvironment(ctx, workers.urn, func(context.Context) string { return workers.config })
	if err != nil {
		return nil, err
	}
	graph, err := graphx.Marshal(edges, &graphx.Options{Environment: described})
	sealRows(graph.GetComponents().GetCoders())
	return graph, err
}

// sealRows puts a length before each struct, so that a runner moves it as bytes. Otherwise Flink decodes
// it with Java's row coder, which misreads some of Go's, such as a slice of structs, and can loop for ever.
func sealRows(coders map[string]*pipepb.Coder) {
	for id, coder := range maps.Clone(coders) {
		if coder.GetSpec().GetUrn() == "beam:coder:row:v1" {
			coders[id+"_row"] = coder
			coders[id] = &pipepb.Coder{Spec: &pipepb.FunctionSpec{Urn: "beam:coder:length_prefix:v1"}, ComponentCoderIds: []string{id + "_row"}}
		}
	}
}

// runInLoopback runs a job whose workers are goroutines of this process.
func runInLoopback(ctx context.Context, service jobpb.JobServiceClient, name string, pipeline *beam.Pipeline, options map[string]any) error {
	// The workers outlive ctx, so that a cancelled job can wind down in order.
	pool, err := extworker.StartLoopback(context.WithoutCancel(ctx), 0)
	if err != nil {
		return err
	}
	defer func() { _ = pool.Stop(ctx) }()
	graph, err := marshal(ctx, pipeline, environment{graphx.URNEnvExternal, pool.EnvironmentConfig(ctx)})
	if err != nil {
		return err
	}
	for _, workers := range graph.GetComponents().GetEnvironments() {
		workers.Dependencies = nil // There is no binary to upload.
	}
	prepared, err := prepare(ctx, service, name, graph, options)
	if err != nil {
		return err
	}
	return runPrepared(ctx, service, prepared)
}

// prepare registers a job. options are all that it is given: Beam's own launcher would add every
// flag of the process.
func prepare(ctx context.Context, service jobpb.JobServiceClient, name string, graph *pipepb.Pipeline, options map[string]any) (*jobpb.PrepareJobResponse, error) {
	qualified := map[string]any{}
	for option, value := range options {
		qualified["beam:option:"+option+":v1"] = value
	}
	encoded, err := tools.OptionsToProto(qualified)
	if err != nil {
		return nil, err
	}
	prepared, err := service.Prepare(ctx, &jobpb.PrepareJobRequest{JobName: name, Pipeline: graph, PipelineOptions: encoded})
	if err != nil {
		return nil, fmt.Errorf("the job server refused the job: %w", err)
	}
	return prepared, nil
}

// runPrepared starts a job and waits for it to end. If ctx ends first, it cancels the job.
func runPrepared(ctx context.Context, service jobpb.JobServiceClient, prepared *jobpb.PrepareJobResponse) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	lingering, release := linger(ctx)
	defer release()
	id, err := runnerlib.Submit(lingering, service, prepared.GetPreparationId(), prepared.GetStagingSessionToken())
	if err != nil {
		return err
	}
	slog.DebugContext(ctx, "submitted the job", "id", id)
	defer context.AfterFunc(ctx, func() { _, _ = service.Cancel(lingering, &jobpb.CancelJobRequest{JobId: id}) })()
	err = follow(lingering, service, id)
	if lingering.Err() != nil {
		slog.WarnContext(ctx, "the runner did not confirm that the job stopped", "id", id)
	}
	return err
}

// linger returns a context that ends cancelTimeout after ctx does: time to learn a job's id, and cancel it.
func linger(ctx context.Context) (_ context.Context, release func()) {
	lingering, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(cancelTimeout, giveUp) })
	return lingering, func() {
		stop()
		giveUp()
	}
}

// follow returns how a job ended. Unlike Beam's own wait, it reports a cancelled job as an error.
func follow(ctx context.Context, service jobpb.JobServiceClient, id string) error {
	updates, err := service.GetMessageStream(ctx, &jobpb.JobMessagesRequest{JobId: id})
	var state jobpb.JobState_Enum
	var failure string
	// The reason for a failure may come before or after the state.
	for err == nil && (state != jobpb.JobState_FAILED || failure == "") {
		var update *jobpb.JobMessagesResponse
		update, err = updates.Recv()
		if message := update.GetMessageResponse(); message != nil {
			slog.DebugContext(ctx, message.GetMessageText())
			if message.GetImportance() == jobpb.JobMessage_JOB_MESSAGE_ERROR {
				failure = message.GetMessageText()
			}
		}
		if event := update.GetStateResponse(); event != nil {
			state = event.GetState()
		}
		switch state {
		case jobpb.JobState_DONE:
			return nil
		case jobpb.JobState_CANCELLED:
			return errors.New("the job was cancelled on the runner")
		}
	}
	switch {
	case failure != "":
		return fmt.Errorf("the job failed on the runner: %s", failure)
	case errors.Is(err, io.EOF):
		return fmt.Errorf("the runner left job %s in state %s and gave no reason: see its log", id, state)
	}
	return fmt.Errorf("lost touch with the runner, where job %s may still be running: %w", id, err)
}
