package runners

import "syscall"

func confineToLoopback(socket int) error { return syscall.BindToDevice(socket, "lo") }
