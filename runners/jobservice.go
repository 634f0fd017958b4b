package runners

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/extworker"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	"google.golang.org/protobuf/types/known/structpb"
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
	return graphx.Marshal(edges, &graphx.Options{Environment: described})
}

// startLoopback lets a runner start its workers inside this process. They outlive ctx until stop is
// called, so that a cancelled job can wind down in order.
func startLoopback(ctx context.Context) (workers environment, stop func(), err error) {
	ctx = context.WithoutCancel(ctx)
	pool, err := extworker.StartLoopback(ctx, 0)
	if err != nil {
		return workers, nil, err
	}
	return environment{graphx.URNEnvExternal, pool.EnvironmentConfig(ctx)}, func() { _ = pool.Stop(ctx) }, nil
}

// prepare registers a job. options are all that it is given: Beam's own launcher would add every
// flag of the process.
func prepare(ctx context.Context, service jobpb.JobServiceClient, name string, graph *pipepb.Pipeline, options map[string]any) (*jobpb.PrepareJobResponse, error) {
	qualified := map[string]any{}
	for option, value := range options {
		qualified["beam:option:"+option+":v1"] = value
	}
	encoded, err := structpb.NewStruct(qualified)
	if err != nil {
		return nil, err
	}
	return service.Prepare(ctx, &jobpb.PrepareJobRequest{JobName: name, Pipeline: graph, PipelineOptions: encoded})
}

// runPrepared starts a job and waits for it to end. If ctx ends first, it cancels the job.
func runPrepared(ctx context.Context, service jobpb.JobServiceClient, prepared *jobpb.PrepareJobResponse) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// A job cannot be cancelled without its id, so the calls go on for a while after ctx has ended.
	lingering, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelTimeout, giveUp) })()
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
