package runners

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/protox"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow/dataflowlib"
	dataflow "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"
)

const (
	pollInterval   = 10 * time.Second
	maxFailedPolls = 30
)

// cloud is the two Google services that a launch needs.
type cloud struct {
	storage      *storage.Service
	jobs         *dataflow.ProjectsLocationsJobsService
	pollInterval time.Duration
}

// newCloud uses the application default credentials, unless options say otherwise.
func newCloud(ctx context.Context, options ...option.ClientOption) (cloud, error) {
	ctx = context.WithoutCancel(ctx) // Cancelling a job may need a new token.
	files, err := storage.NewService(ctx, options...)
	if err != nil {
		return cloud{}, err
	}
	service, err := dataflow.NewService(ctx, options...)
	if err != nil {
		return cloud{}, err
	}
	return cloud{files, service.Projects.Locations.Jobs, pollInterval}, nil
}

func (o Options) runOnDataflow(ctx context.Context, jobName string, pipeline *beam.Pipeline) error {
	google, err := newCloud(ctx)
	if err != nil {
		return fmt.Errorf("sign in to Google Cloud: %w", err)
	}
	return google.run(ctx, o, jobName, pipeline)
}

// templatesWritten guards against a command that needs several jobs: each would overwrite the last.
var templatesWritten sync.Map

func (c cloud) run(ctx context.Context, o Options, jobName string, pipeline *beam.Pipeline) error {
	options, err := o.Dataflow.jobOptions()
	if err != nil {
		return err
	}
	job, err := c.stage(ctx, o, options, jobName, pipeline)
	if err != nil {
		return err
	}
	if options.TemplateLocation == "" {
		return c.submit(ctx, options.Region, job)
	}
	// A template's launcher submits the job once this process has ended.
	if _, again := templatesWritten.LoadOrStore(options.TemplateLocation, true); again {
		return errors.New("a template holds one job, and this command needs more: launch at most 31 days of anchors at a time")
	}
	description, err := job.MarshalJSON()
	if err != nil {
		return err
	}
	return c.upload(ctx, options.TemplateLocation, description)
}

// stage uploads the worker binary and the graph, and returns the job that refers to them.
func (c cloud) stage(ctx context.Context, o Options, options dataflowlib.JobOptions, jobName string, pipeline *beam.Pipeline) (*dataflow.Job, error) {
	options.Name = cmp.Or(options.Name, strings.ReplaceAll(jobName, "_", "-"))
	// A read cannot be split once it has started, so workers that autoscaling added would come too late.
	options.Algorithm = "NONE"
	// A worker has one share of the connections, so it takes one item at a time.
	options.WorkerHarnessThreads = 1
	options.NumWorkers = min(int64(o.workers()), cmp.Or(options.NumWorkers, maxParallelism), cmp.Or(options.MaxNumWorkers, maxParallelism))
	folder := o.Dataflow.stagingPath(options.Name + "-" + strings.ToLower(rand.Text()[:8]))
	workerURL, graphURL := folder+"/worker", folder+"/model"

	path, err := o.workerBinary()
	if err != nil {
		return nil, err
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	options.WorkerHash = hexHash(binary)
	graph, err := marshal(ctx, pipeline, environment{graphx.URNEnvDocker, options.ContainerImage})
	if err != nil {
		return nil, err
	}
	location := protox.MustEncode(&pipepb.ArtifactUrlPayload{Url: workerURL, Sha256: options.WorkerHash})
	if err := graphx.UpdateDefaultEnvWorkerType(graphx.URNArtifactURLType, location, graph); err != nil {
		return nil, err
	}
	encoded := protox.MustEncode(graph)
	job, err := dataflowlib.Translate(ctx, graph, &options, workerURL, graphURL, hexHash(encoded))
	if err != nil {
		return nil, err
	}
	if err := c.upload(ctx, graphURL, encoded); err != nil {
		return nil, err
	}
	return job, c.upload(ctx, workerURL, binary)
}

func hexHash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func (c cloud) upload(ctx context.Context, url string, content []byte) error {
	parts := storagePath.FindStringSubmatch(url)
	call := c.storage.Objects.Insert(parts[1], &storage.Object{Name: parts[2]}).WithRetry(nil, nil)
	if _, err := call.Media(bytes.NewReader(content)).Context(ctx).Do(); err != nil {
		return fmt.Errorf("upload %s: %w", url, err)
	}
	return nil
}

// submit starts a job and waits for it to end. If ctx ends first, it cancels the job.
func (c cloud) submit(ctx context.Context, region string, job *dataflow.Job) error {
	lingering, release := linger(ctx)
	defer release()
	project := job.ProjectId
	job, err := c.jobs.Create(project, region, job).Context(lingering).Do()
	if err != nil {
		return fmt.Errorf("submit the job to Dataflow: %w", err)
	}
	slog.InfoContext(ctx, "submitted to Dataflow", "console", fmt.Sprintf("https://console.cloud.google.com/dataflow/jobs/%s/%s?project=%s", region, job.Id, project))
	ended, err := c.await(ctx, project, region, job.Id)
	if !ended {
		cancel := c.jobs.Update(project, region, job.Id, &dataflow.Job{RequestedState: "JOB_STATE_CANCELLED"})
		if _, err := cancel.Context(lingering).Do(); err != nil {
			slog.WarnContext(ctx, "could not cancel the Dataflow job", "id", job.Id, "cause", err)
		}
	}
	return err
}

func (c cloud) await(ctx context.Context, project, region, id string) (ended bool, _ error) {
	for failedPolls := 0; ; {
		select {
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-time.After(c.pollInterval):
		}
		job, err := c.jobs.Get(project, region, id).Context(ctx).Do()
		if err != nil {
			if failedPolls++; failedPolls == maxFailedPolls {
				return false, fmt.Errorf("lost touch with Dataflow job %s: %w", id, err)
			}
			continue
		}
		switch failedPolls = 0; job.CurrentState {
		case "JOB_STATE_DONE":
			return true, nil
		case "JOB_STATE_FAILED":
			return true, fmt.Errorf("Dataflow job %s failed: %s", id, c.firstError(ctx, project, region, id))
		case "JOB_STATE_CANCELLED", "JOB_STATE_DRAINED", "JOB_STATE_UPDATED":
			return true, fmt.Errorf("Dataflow job %s was stopped from outside (%s)", id, job.CurrentState)
		}
	}
}

// firstError returns the oldest error, since the later ones only say that the job gave up.
func (c cloud) firstError(ctx context.Context, project, region, id string) string {
	page, err := c.jobs.Messages.List(project, region, id).MinimumImportance("JOB_MESSAGE_ERROR").Context(ctx).Do()
	if err != nil || len(page.JobMessages) == 0 {
		return "see its log in the console"
	}
	return page.JobMessages[0].MessageText
}
