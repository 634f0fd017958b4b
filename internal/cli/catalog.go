package cli

import (
	"context"
	"errors"

	"github.com/rollrank/rollrank/internal/doctor"
	"github.com/rollrank/rollrank/io/sqlio"
)

func (a *app) catalogSchemas(withOrders bool) []sqlio.Schema { return nil }

func (a *app) seedCatalog(context.Context, *sqlio.DB) error { return errors.ErrUnsupported }

func (a *app) catalogFindings(context.Context, *sqlio.DB) []doctor.Finding { return nil }
