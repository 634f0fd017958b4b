package cli

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/rollrank/rollrank/internal/config"
	"github.com/rollrank/rollrank/internal/notify"
	"github.com/rollrank/rollrank/internal/rank"
	"github.com/rollrank/rollrank/internal/rankjob"
	"github.com/rollrank/rollrank/internal/seed"
	"github.com/rollrank/rollrank/io/sqlio"
	"github.com/rollrank/rollrank/runners"
)

const demoTop = 10

var demoShop = seed.Skewed{RowCount: 40_000, Products: 500, Days: 30, Skew: 0.5}

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Generate a shop in a temporary store, rank it and print the rankings",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withDemoStore(command.Context(), func(db *sqlio.DB) error { return a.rankDemo(command.Context(), db) })
		},
	}
}

// withDemoStore points every setting away from the user's own stores, at a file that is removed afterwards.
func (a *app) withDemoStore(ctx context.Context, use func(*sqlio.DB) error) error {
	folder, err := os.MkdirTemp("", "rollrank-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	a.stores, a.sections = runners.Stores{Database: filepath.Join(folder, "demo.db")}, config.DefaultSections()
	return a.withNewDB(ctx, use)
}

func (a *app) rankDemo(ctx context.Context, db *sqlio.DB) error {
	anchor := a.yesterday()
	if _, err := a.seedBuckets(ctx, db, demoShop, anchor, ""); err != nil {
		return err
	}
	started := time.Now()
	runs, err := a.rankingJob(db).Run(ctx, anchor, 0, rankjob.Overrides{})
	if a.printSummary(notify.Ending{Runs: runs, StartedAt: started}, err); err != nil {
		return err
	}
	lists, err := publishedLists(ctx, db, anchor, rank.Control, rank.Periods[:])
	if err != nil {
		return err
	}
	a.printf("\n")
	return a.showLists(lists, demoTop)
}
