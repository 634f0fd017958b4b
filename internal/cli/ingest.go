package cli

import (
	"github.com/spf13/cobra"

	"github.com/rollrank/rollrank/io/sqlio"
	"github.com/rollrank/rollrank/io/sqlio/ingestsql"
)

func (a *app) ingestCommand() *cobra.Command {
	return &cobra.Command{Use: "ingest", Hidden: true}
}

func ingestSchemas() []sqlio.Schema {
	return []sqlio.Schema{ingestsql.ImportSchema, ingestsql.KafkaSchema}
}
