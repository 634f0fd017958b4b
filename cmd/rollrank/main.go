// Command rollrank builds, publishes and serves rolling product rankings.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/rollrank/rollrank/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal kills.
	os.Exit(int(cli.Main(ctx, os.Args[1:])))
}
