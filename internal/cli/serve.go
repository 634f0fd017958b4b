package cli

import (
	"context"
	"net"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollrank/rollrank/internal/config"
	"github.com/rollrank/rollrank/internal/web"
	"github.com/rollrank/rollrank/io/redisio"
	"github.com/rollrank/rollrank/io/sqlio"
)

const serveConnections = 32

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{Use: "serve", Short: "Serve the rankings, the catalog and the console over HTTP", Args: cobra.NoArgs}
	var address string
	config.AddSettings(command.Flags(), func(flags *pflag.FlagSet) {
		flags.StringVar(&address, "listen", "127.0.0.1:8080", "host:port to listen on; :8080 is every interface")
	})
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		return a.withStores(ctx, func(db *sqlio.DB, redis *redisio.Client) error {
			db.SetMaxOpenConns(serveConnections)
			background, stop := context.WithCancel(context.WithoutCancel(ctx))
			defer stop()
			server := web.NewServer(os.Getenv(config.AdminTokenVariable))
			err := a.mountCatalog(background, catalogHost{server, db, redis, redisio.NewBreaker(redis), func(context.Context, int64) int { return 0 }, func() {}})
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return err
			}
			a.printf("Serving on http://%s\n", listener.Addr())
			return server.Serve(ctx, listener)
		})
	}
	return command
}
