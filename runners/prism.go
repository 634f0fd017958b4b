package runners

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
	"sync"
	"syscall"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"
)

func runOnPrism(ctx context.Context, jobName string, pipeline *beam.Pipeline) error {
	demotePrismLogs()
	service, err := prismService()
	if err != nil {
		return fmt.Errorf("start prism: %w", err)
	}
	// The reads are divided already, so prism need not try to split a slow one.
	return runInLoopback(ctx, service, jobName, pipeline, map[string]any{"experiments": []string{"prism_disable_sdf_split"}})
}

// prismService starts the one server of this process. Prism offers no way to stop it.
var prismService = sync.OnceValues(func() (jobpb.JobServiceClient, error) {
	// Two of prism's goroutines spin while a final DoFn runs. With no processor to spare, Go would
	// notice each reply from the database only at its next 10 ms check.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
	ctx := context.Background()
	service, err := prism.CreateJobServer(ctx, prism.Options{})
	if err != nil {
		return nil, err
	}
	var server peer.Peer
	if _, err := service.GetJobs(ctx, &jobpb.GetJobsRequest{}, grpc.Peer(&server)); err != nil {
		return nil, err
	}
	// Prism listens on every interface, and runs any command that a job names.
	listener, err := listeningSocket(server.Addr.(*net.TCPAddr).Port)
	if err == nil {
		err = confineToLoopback(listener)
	}
	if err != nil {
		return nil, fmt.Errorf("close its port to other machines: %w; use --runner direct", err)
	}
	return service, nil
})

// listeningSocket returns the descriptor on which this process listens at port on every interface.
func listeningSocket(port int) (int, error) {
	open, err := os.ReadDir("/dev/fd")
	if err != nil {
		return 0, err
	}
	for _, entry := range open {
		descriptor, _ := strconv.Atoi(entry.Name())
		address, _ := syscall.Getsockname(descriptor)
		v4, isV4 := address.(*syscall.SockaddrInet4)
		v6, isV6 := address.(*syscall.SockaddrInet6)
		if isV4 && v4.Port == port && v4.Addr == [4]byte{} || isV6 && v6.Port == port && v6.Addr == [16]byte{} {
			return descriptor, nil
		}
	}
	return 0, errors.New("its socket is not among this process's")
}
