package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/rollrank/rollrank/io/sqlio"
)

func (a *app) recapCommand() *cobra.Command {
	return &cobra.Command{Use: "recap", Hidden: true}
}

func recapSchemas(context.Context, *sqlio.DB) ([]sqlio.Schema, error) { return nil, nil }

// recapSeeder adds the flags of `seed --recap` and returns what it does.
func (a *app) recapSeeder(*cobra.Command, *dateFlag) func(context.Context, *sqlio.DB) error {
	return func(context.Context, *sqlio.DB) error { return errors.ErrUnsupported }
}
