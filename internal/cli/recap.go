package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/rollrank/rollrank/internal/recap"
	"github.com/rollrank/rollrank/io/sqlio"
)

func (a *app) recapCommand() *cobra.Command {
	return parentCommand("recap", "Write and print weekly and monthly family recaps",
		a.recapRunCommand(recap.Weekly, "weekly --week-start DATE", "Write every family's recap of a week, Monday to Sunday",
			"  rollrank recap weekly --week-start previous\n  rollrank recap weekly --week-start 2026-04-06 --runner prism"),
		a.recapRunCommand(recap.Monthly, "monthly --month DATE", "Write every family's recap of a calendar month",
			"  rollrank recap monthly --month previous\n  rollrank recap monthly --month 2026-03-01 --json"))
}

func (a *app) recapRunCommand(kind recap.Kind, use, short, example string) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Example: example, Args: cobra.NoArgs}
	period := addRecapPeriodFlag(command, kind)
	_ = command.MarkFlagRequired(period.name)
	a.addRecapStorageZone(command)
	a.newLauncher(command, kind.Job())
	command.RunE = func(*cobra.Command, []string) error { return errors.ErrUnsupported }
	return command
}

func recapSchemas(context.Context, *sqlio.DB) ([]sqlio.Schema, error) { return nil, nil }

// recapSeeder adds the flags of `seed --recap` and returns what it does.
func (a *app) recapSeeder(*cobra.Command, *dateFlag) func(context.Context, *sqlio.DB) error {
	return func(context.Context, *sqlio.DB) error { return errors.ErrUnsupported }
}
