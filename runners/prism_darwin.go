package runners

import (
	"net"
	"syscall"
)

func confineToLoopback(socket int) error {
	loopback, err := net.InterfaceByName("lo0")
	if err != nil {
		return err
	}
	// Go listens on one IPv6 socket for both families, and macOS applies this option to both.
	return syscall.SetsockoptInt(socket, syscall.IPPROTO_IPV6, syscall.IPV6_BOUND_IF, loopback.Index)
}
