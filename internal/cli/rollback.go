package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rollrank/rollrank/io/sqlio"
	"github.com/rollrank/rollrank/io/sqlio/ranksql"
	"github.com/rollrank/rollrank/runners"
)

func (a *app) rollbackCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "rollback --anchor DATE",
		Short:   "Restore the lists that the last publish replaced, or withdraw the anchor if there were none",
		Example: "  rollrank rollback --anchor yesterday",
		Args:    cobra.NoArgs,
	}
	anchor := a.dateFlag(command, "anchor", "", "the anchor to roll back")
	a.addJSONFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		l := launcher{app: a, job: ranksql.Job, runner: runners.Defaults(), timeout: defaultTimeout}
		return l.launch(command.Context(), func(ctx context.Context, db *sqlio.DB) ([]sqlio.Run, error) {
			return a.rankingJob(db).Rollback(ctx, anchor.Date())
		})
	}
	return command
}
