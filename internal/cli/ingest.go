package cli

import (
	"github.com/spf13/cobra"

	"github.com/rollrank/rollrank/io/sqlio"
)

func (a *app) ingestCommand() *cobra.Command {
	return &cobra.Command{Use: "ingest", Hidden: true}
}

func ingestSchemas() []sqlio.Schema { return nil }
