package runners

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	"github.com/spf13/pflag"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

const (
	loopbackWorkers = "loopback"
	connectTimeout  = 5 * time.Second
	// workerLinger keeps a worker between the stages of a job. Flink would start one for each.
	workerLinger = 10 * time.Second
)

// FlinkOptions say how to reach Beam's Flink job server, and how Flink reaches the Go workers.
type FlinkOptions struct {
	Endpoint string
	Workers  string // loopback, process[:BOOT] or external[:HOST:PORT].
}

func (f *FlinkOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.Endpoint, "flink-endpoint", f.Endpoint, "host:port of Beam's Flink job server")
	flags.StringVar(&f.Workers, "flink-workers", f.Workers, "how task managers start Go workers: loopback (in this process), process[:BOOT] or external[:HOST:PORT]")
}

func (f FlinkOptions) validate() error {
	var problems []error
	if !isAddress(f.Endpoint) {
		problems = append(problems, errors.New("--flink-endpoint must be the host:port of Beam's job server, such as localhost:8099"))
	}
	if f.Workers != loopbackWorkers {
		_, err := f.separateEnvironment()
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

func isAddress(address string) bool {
	host, port, _ := net.SplitHostPort(address)
	number, err := strconv.ParseUint(port, 10, 16)
	return host != "" && number != 0 && err == nil
}

// separateEnvironment defaults to where Beam's Go image keeps its boot program, and where its pool listens.
func (f FlinkOptions) separateEnvironment() (environment, error) {
	kind, where, _ := strings.Cut(f.Workers, ":")
	switch {
	case kind == "process":
		config, err := json.Marshal(map[string]string{"command": cmp.Or(where, "/opt/apache/beam/boot")})
		return environment{graphx.URNEnvProcess, string(config)}, err
	case kind == "external" && (where == "" || isAddress(where)):
		return environment{graphx.URNEnvExternal, cmp.Or(where, "localhost:50000")}, nil
	}
	return environment{}, fmt.Errorf("--flink-workers must be loopback, process[:BOOT] or external[:HOST:PORT], not %q", f.Workers)
}

func (o Options) runOnFlink(ctx context.Context, jobName string, pipeline *beam.Pipeline) error {
	connection, err := connect(ctx, o.Flink.Endpoint)
	if err != nil {
		return fmt.Errorf("Beam's Flink job server does not answer at %s: %w\nStart it, or name it with --flink-endpoint.", o.Flink.Endpoint, err)
	}
	defer connection.Close()
	service := jobpb.NewJobServiceClient(connection)
	options := map[string]any{"job_name": jobName, "parallelism": o.workers(), "experiments": []string{"beam_fn_api"},
		"environment_cache_millis": workerLinger.Milliseconds(), "go_options": workerOptions()}
	if !o.separateWorkers() {
		return runInLoopback(ctx, service, jobName, pipeline, options)
	}
	workers, err := o.Flink.separateEnvironment()
	if err != nil {
		return err
	}
	graph, err := marshal(ctx, pipeline, workers)
	if err != nil {
		return err
	}
	binary, err := o.workerBinary()
	if err != nil {
		return err
	}
	if err := runnerlib.UpdateGoEnvironmentWorker(binary, graph); err != nil {
		return err
	}
	prepared, err := prepare(ctx, service, jobName, graph, options)
	if err != nil {
		return err
	}
	if err := stage(ctx, prepared, binary); err != nil {
		return err
	}
	return runPrepared(ctx, service, prepared)
}

// stage uploads the worker binary to the job server.
func stage(ctx context.Context, prepared *jobpb.PrepareJobResponse, binary string) error {
	address := prepared.GetArtifactStagingEndpoint().GetUrl()
	connection, err := connect(ctx, address)
	if err != nil {
		return fmt.Errorf("the job server takes uploads at %s, which does not answer: %w\nStart it with a --job-host that this machine can reach.", address, err)
	}
	defer connection.Close()
	if err := runnerlib.StageViaPortableAPI(ctx, connection, binary, prepared.GetStagingSessionToken()); err != nil {
		return fmt.Errorf("upload the worker binary to the job server: %w", err)
	}
	return nil
}

// connect returns a connection on which a gRPC server has answered. Beam's own dial waits two minutes.
func connect(ctx context.Context, address string) (*grpc.ClientConn, error) {
	connection, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	_, err = grpc_health_v1.NewHealthClient(connection).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	if err != nil && status.Code(err) != codes.Unimplemented { // A refusal is an answer too.
		return nil, errors.Join(errors.New(status.Convert(err).Message()), connection.Close())
	}
	return connection, nil
}
