package runners

import (
	"net"
	"testing"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"
)

func TestPrismListensOnLoopbackOnly(t *testing.T) {
	if err := on(Prism).Run(t.Context(), "test", scripted("")); err != nil {
		t.Fatal(err)
	}
	service, _ := prismService()
	var server peer.Peer
	if _, err := service.GetJobs(t.Context(), &jobpb.GetJobsRequest{}, grpc.Peer(&server)); err != nil {
		t.Fatal(err)
	}
	socket, err := listeningSocket(server.Addr.(*net.TCPAddr).Port)
	if err != nil {
		t.Fatal(err)
	}
	if device, err := unix.GetsockoptString(socket, unix.SOL_SOCKET, unix.SO_BINDTODEVICE); device != "lo" {
		t.Errorf("the socket is bound to device %q (%v), want lo", device, err)
	}
}
